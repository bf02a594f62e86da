#include "core/catalog/known_packages.hpp"

#include "core/catalog/libraries.hpp"
#include "core/catalog/table.hpp"

namespace cudafit::catalog {

const KnownPackage* known_package(std::string_view name) {
    static const auto packages = mapped(table("known_packages"), [](const Row& row) {
        const auto cpu_build =
            row.choice<KnownPackage::CpuBuild>("cpu_build", {"", "usual", "fault-if-alone", "fault"});
        return KnownPackage{row.text("name"),          row.text("project"), row.yes("framework"),
                            row.text("companion_of"),  cpu_build,           row.version("numpy_2_since"),
                            row.yes("native_optional")};
    });
    return find_first(packages, [&](const KnownPackage& known) { return matches_pattern(name, known.name); });
}

bool works_without_native_code(std::string_view name) {
    const KnownPackage* known = known_package(name);
    return known != nullptr && known->native_optional;
}

}  // namespace cudafit::catalog
