#pragma once

#include "core/model/python.hpp"
#include "gpu/runner.hpp"

namespace cudafit::gpu {

// A checked GPU operation in each framework of the environment, each in its own interpreter. A check is named after
// its package.
std::vector<Check> check_frameworks(const PythonEnvironment& environment, int ordinal, const OnProgress& on_progress);

}  // namespace cudafit::gpu
