#include "core/model/snapshot.hpp"

#include "core/base/strings.hpp"

namespace cudafit {

const Toolkit* Snapshot::toolkit_selected_by(std::string_view selector) const {
    const auto found = std::ranges::find_if(
        software.toolkits, [&](const Toolkit& toolkit) { return is_among(selector, toolkit.selected_by); });
    return found == software.toolkits.end() ? nullptr : &*found;
}

const Toolkit* Snapshot::selected_toolkit() const {
    for (const std::string_view selector : {"PATH", "CUDA_HOME", "CUDA_PATH", "symlink"}) {
        if (const Toolkit* toolkit = toolkit_selected_by(selector)) return toolkit;
    }
    const bool only_one = software.toolkits.size() == 1 && (!complete || !software.toolkits.front().nvcc.empty());
    return only_one ? &software.toolkits.front() : nullptr;
}

const Compiler* Snapshot::compiler_for(const Toolkit& toolkit) const {
    if (toolkit.own_compiler) return &*toolkit.own_compiler;
    const auto found = std::ranges::find_if(software.compilers, &Compiler::is_default);
    return found == software.compilers.end() ? nullptr : &*found;
}

const PythonEnvironment* Snapshot::main_environment() const {
    const auto active = std::ranges::find_if(software.environments, &PythonEnvironment::active);
    if (active != software.environments.end()) return &*active;
    return software.environments.empty() ? nullptr : &software.environments.front();
}

std::vector<Gpu> Host::gpus_in_use() const {
    std::vector<Gpu> used = gpus;
    if (std::ranges::any_of(gpus, [](const Gpu& gpu) { return gpu.visible == true; })) {
        std::erase_if(used, [](const Gpu& gpu) { return gpu.visible == false; });
    }
    return used;
}

}  // namespace cudafit
