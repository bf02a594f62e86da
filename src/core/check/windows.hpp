#pragma once

#include <vector>

#include "core/model/finding.hpp"
#include "core/model/snapshot.hpp"

namespace cudafit::check {

// What goes wrong on Windows alone. Runs after the common rules, whose findings it may explain or give a fix.
void check_windows(const Snapshot& snapshot, std::vector<Finding>& findings);

}  // namespace cudafit::check
