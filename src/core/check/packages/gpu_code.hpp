#pragma once

#include <vector>

#include "core/model/finding.hpp"
#include "core/model/snapshot.hpp"

namespace cudafit::check {

// Whether each package has code for each GPU, and a driver that can run it. A package without binaries is judged by
// its declared `targets` and `cuda`.
void check_gpu_code(const Snapshot& snapshot, std::vector<Finding>& findings);

// The same for one package. `lesser` is the severity of a gap in a file that the package can do without.
std::vector<Finding> judge_gpu_code(const Snapshot& snapshot, const Package& package, Severity lesser);

}  // namespace cudafit::check
