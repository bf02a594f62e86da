#pragma once

#include <vector>

#include "core/model/finding.hpp"
#include "core/model/snapshot.hpp"

namespace cudafit::fix {

// Gives each error and warning the smallest changes that remove it. Each is simulated, and left out if the rules refute
// it. A consequence that they do not remove becomes a finding of its own. The first fixes of an
// environment's findings are one change of its packages, made of fixes that have at least that proof.
void propose_fixes(const Snapshot& snapshot, std::vector<Finding>& findings, Proof least = Proof::unproved);
// The same, put for each environment's own manager.
void attach_fixes(const Snapshot& snapshot, std::vector<Finding>& findings, const std::string& mirror = {});

}  // namespace cudafit::fix
