#pragma once

#include <string_view>
#include <vector>

#include "core/catalog/runtime.hpp"
#include "core/compat/verdict.hpp"
#include "core/model/gpu.hpp"
#include "core/model/system.hpp"

// What installed packages need only while a program runs: tools to compile with, and features of the card.
namespace cudafit::compat {

// Borrows the environment.
struct ActiveUse {
    const Package* user = nullptr;
    const catalog::RuntimeUse* use = nullptr;

    // "torch.compile", or the package's name.
    std::string label() const { return use->feature.empty() ? user->name : use->feature; }
};

// The rows that apply to what is installed. CPU builds have none.
std::vector<ActiveUse> active_uses(const PythonEnvironment& environment, const System& system);

// The first package that compiles with nvcc while programs run; null if there is none.
const Package* nvcc_user(const PythonEnvironment& environment);

// "only torch.compile needs it...", if `user` works without the package `needed` but for one feature. Otherwise empty.
Message feature_served(const Package& user, std::string_view needed);

// Whether the package gives `import triton`.
bool provides_triton(std::string_view name);

// `degraded` if the GPU lacks it. The reason names the feature with the least compute capability that has it.
Verdict judge_feature(const catalog::GpuFeature& feature, const Gpu& gpu);

}  // namespace cudafit::compat
