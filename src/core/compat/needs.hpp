#pragma once

#include <optional>

#include "core/catalog/builds.hpp"
#include "core/compat/machine.hpp"
#include "core/compat/verdict.hpp"
#include "core/model/needs.hpp"

// What things need, and whether a machine has it all.
namespace cudafit::compat {

Needs needs_of(const catalog::Build& build);
Needs needs_of(const Binary& binary);
// By what it declares, not by its binaries. `environment` may be null.
Needs needs_of(const Package& package, const PythonEnvironment* environment, const System& system);
// Only their Needs::libraries, which takes the tables.
std::optional<Version> libraries_of(const Binary& binary);
std::optional<Version> libraries_of(const Package& package, const PythonEnvironment* environment, const System& system);
// The oldest glibc that any of its wheel's tags allows.
std::optional<Version> tagged_glibc(const Package& package);

// `limit` is the glibc that would do.
Verdict judge_glibc(const Needs& needs, const System& system);
// Whether an old Windows loads its CUDA: `degraded` where that is only reported to work. `limit` is the last CUDA
// that NVIDIA supports there.
Verdict judge_platform(const Needs& needs, const System& system);

// Of the cuDNN that a package loads. One for another CUDA is `degraded`: it works if that CUDA's cuBLAS is within
// reach.
Answer cudnn_serves(const Library& cudnn, const Package& package);
// Whether the Visual C++ runtime that a package loads is new enough for the toolset that built it.
bool vc_runtime_serves(const PackageDemands& demands);

// The worst of GPU code, platform, driver and glibc; of equals, the first.
Verdict judge(const Needs& needs, const Machine& machine);

}  // namespace cudafit::compat
