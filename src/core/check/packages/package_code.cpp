#include "core/check/packages/package_code.hpp"

#include <numeric>

#include "core/compat/gpu_code.hpp"

namespace cudafit::check {

std::vector<Target> own_targets(const Package& package) {
    const auto weight = [](const Binary& binary) {
        const bool is_own = binary.role == Binary::Role::main || binary.role == Binary::Role::own;
        const int containers = std::accumulate(binary.code.groups.begin(), binary.code.groups.end(), 0,
                                               [](int sum, const CodeGroup& group) { return sum + group.containers; });
        // Without a main file, the widest is the general one and the others serve single generations.
        const bool is_main = binary.role == Binary::Role::main;
        return std::tuple(is_own && containers > 0, is_main, is_main ? 0 : compat::built_for(binary.code).size(),
                          containers);
    };
    const auto largest = std::ranges::max_element(package.binaries, {}, weight);
    if (largest == package.binaries.end() || !std::get<0>(weight(*largest))) return package.targets;
    return compat::built_for(largest->code);
}

}  // namespace cudafit::check
