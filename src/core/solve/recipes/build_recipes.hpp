#pragma once

#include "core/solve/recipes/build_pairing.hpp"

namespace cudafit::solve {

// Fills in the variables, options and steps in each project's own words. `host_compiler` is empty where nvcc's own
// choice will do.
void write_recipe(BuildFlags& flags, const Snapshot& snapshot, const BuildRequest& request, const Pairing& pairing,
                  const std::string& host_compiler);

// What pip needs to build a CMake project's wheel with CUDA, as llama-cpp-python. `nvcc` and `host_compiler` may be
// empty.
Variables cmake_wheel_variables(const System& system, const std::string& cuda_option,
                                const std::vector<Capability>& targets, const std::string& nvcc,
                                const std::string& host_compiler);

}  // namespace cudafit::solve
