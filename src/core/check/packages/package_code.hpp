#pragma once

#include <vector>

#include "core/model/python.hpp"

namespace cudafit::check {

// What a package's own kernels were built for, leaving NVIDIA's libraries aside. None if it has no kernels.
std::vector<Target> own_targets(const Package& package);

}  // namespace cudafit::check
