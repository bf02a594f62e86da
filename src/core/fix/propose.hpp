#pragma once

#include <vector>

#include "core/model/finding.hpp"
#include "core/model/snapshot.hpp"

namespace cudafit::fix {

// Gives each finding the smallest changes that remove it, each tried against the rules first.
void attach_fixes(const Snapshot& snapshot, std::vector<Finding>& findings);

}  // namespace cudafit::fix
