#include "core/solve/recipes/arch_lists.hpp"

#include <fmt/format.h>

#include "core/base/lists.hpp"
#include "core/base/strings.hpp"

namespace cudafit::solve {
namespace {

// There is an sm_21 but no compute_21.
std::vector<Capability> nameable(const std::vector<Capability>& capabilities) {
    std::vector<Capability> named;
    for (const Capability capability : capabilities)
        add_once(named, capability.major == 2 ? Capability{2, 0} : capability);
    return named;
}

}  // namespace

std::string numbers_list(const std::vector<Capability>& capabilities) {
    return replace_all(dotted_list(capabilities), ".", "");
}

std::string dotted_list(const std::vector<Capability>& capabilities) {
    return join(mapped(nameable(capabilities), &Capability::text), ";");
}

std::vector<std::string> gencode_options(const std::vector<Capability>& capabilities) {
    return mapped(nameable(capabilities),
                  [](Capability gpu) { return fmt::format("-gencode=arch=compute_{0},code=sm_{0}", gpu.number()); });
}

}  // namespace cudafit::solve
