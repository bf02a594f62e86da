#include "core/catalog/known_packages.hpp"

#include "core/catalog/libraries.hpp"
#include "core/catalog/table.hpp"

namespace cudafit::catalog {
namespace {

KnownPackage::CpuBuild cpu_build_meaning(std::string_view word) {
    if (word == "fault") return KnownPackage::CpuBuild::fault;
    if (word == "fault-if-alone") return KnownPackage::CpuBuild::fault_if_alone;
    return word == "usual" ? KnownPackage::CpuBuild::usual : KnownPackage::CpuBuild::harmless;
}

std::vector<KnownPackage> read_known_packages() {
    std::vector<KnownPackage> packages;
    for (const Row& row : table("known_packages")) {
        packages.push_back({row.text("name"), row.text("project"), row.yes("framework"), row.text("companion_of"),
                            cpu_build_meaning(row["cpu_build"]), row.version("numpy_2_since"),
                            row.yes("native_optional")});
    }
    return packages;
}

}  // namespace

const KnownPackage* known_package(std::string_view name) {
    static const std::vector<KnownPackage> packages = read_known_packages();
    const auto found =
        std::ranges::find_if(packages, [&](const KnownPackage& known) { return matches_pattern(name, known.name); });
    return found == packages.end() ? nullptr : &*found;
}

bool works_without_native_code(std::string_view name) {
    const KnownPackage* known = known_package(name);
    return known != nullptr && known->native_optional;
}

}  // namespace cudafit::catalog
