#include "core/compat/runtime.hpp"

#include <array>

#include "core/base/lists.hpp"
#include "core/base/strings.hpp"

namespace cudafit::compat {

std::vector<ActiveUse> active_uses(const PythonEnvironment& environment, const System& system) {
    const auto holds = [&](const std::string& condition) {
        return condition.starts_with('!') ? environment.find(condition.substr(1)) == nullptr
                                          : environment.find(condition) != nullptr;
    };
    std::vector<ActiveUse> uses;
    for (const catalog::RuntimeUse& use : catalog::runtime_uses()) {
        const bool here =
            use.system.empty() || (system.os != Os::unknown && (use.system == "windows") == system.is_windows());
        const Package* user = here ? use.user.find_in(environment) : nullptr;
        if (user != nullptr && user->gpu_build != false && std::ranges::all_of(use.conditions, holds))
            uses.push_back({user, &use});
    }
    return uses;
}

const Package* nvcc_user(const PythonEnvironment& environment) {
    for (const ActiveUse& active : active_uses(environment, {})) {
        if (is_among("nvcc", active.use->needs)) return active.user;
    }
    return nullptr;
}

Message feature_served(const Package& user, std::string_view needed) {
    const PythonEnvironment alone{.packages = {{.name = user.name, .version = user.version}}};
    const std::string_view need = provides_triton(needed) ? "triton" : needed;
    for (const catalog::RuntimeUse& use : catalog::runtime_uses()) {
        const bool named = is_among(need, use.needs) || is_among(need, use.may_need);
        if (named && !use.feature.empty() && use.user.find_in(alone) != nullptr)
            return {"running.serves", {{"feature", use.feature}, {"package", user.name}}};
    }
    return {};
}

bool provides_triton(std::string_view name) {
    return is_among(name, std::array{"triton", "triton-windows", "pytorch-triton", "triton-nightly", "torchtriton"});
}

Verdict judge_feature(const catalog::GpuFeature& feature, const Gpu& gpu) {
    if (!gpu.capability) return {.answer = Answer::unknown};
    if (*gpu.capability >= feature.least) return {};
    const Message name{"running.feature-" + feature.name};
    return {Answer::degraded,
            FindingId::gpu_lacks_feature,
            {"running.from-capability", {{"feature", name}, {"least", feature.least.text()}}}};
}

}  // namespace cudafit::compat
