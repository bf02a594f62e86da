#pragma once

#include "core/model/python.hpp"

namespace cudafit::sources {

// Fills in what frameworks write down about their own build, such as torch/version.py, and what a version's local
// part says.
void read_build_records(PythonEnvironment& environment);

// A CUDA version as names spell it: "121" is 12.1, "92" is 9.2, and "12" is any 12.x.
std::optional<Version> cuda_of_digits(std::string_view digits);

}  // namespace cudafit::sources
