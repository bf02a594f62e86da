#pragma once

#include <optional>

#include "core/check/checks.hpp"

// The parts of `check_runtime`, each in the file of its name.
namespace cudafit::check {

// The variables that the environment's packages reject, or that keep them off the GPU.
void check_settings(const Snapshot& snapshot, const PythonEnvironment& environment, Findings& findings);
// Compilers, headers and nvcc, for the packages that compile while a program runs.
void check_compiling(const Snapshot& snapshot, const PythonEnvironment& environment, Findings& findings);
// Triton, where no package's metadata asks for it.
void check_triton(const Snapshot& snapshot, const PythonEnvironment& environment, Findings& findings);
// `ulimit -v` and /dev/shm, where CUDA starts under them.
void check_limits(const Snapshot& snapshot, Findings& findings);

// The root cause, if CUDA failed here in a way that `ulimit -v` explains. The rules about the driver and the GPUs ask.
std::optional<Finding> address_space_fault(const Snapshot& snapshot);

}  // namespace cudafit::check
