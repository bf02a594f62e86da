#pragma once

#include <string>
#include <vector>

#include "core/fix/combine.hpp"
#include "core/model/finding.hpp"
#include "core/model/snapshot.hpp"

// Fixes are worked out and simulated in pip's terms. This last pass gives their changes to the program that owns the
// packages, since its next run would otherwise take them back. Where that program is not known, nothing changes.
namespace cudafit::fix {

// `prefix` names the environment; empty for the main one. The proof is lost if the manager cannot do the same.
Fix through_manager(const Snapshot& snapshot, const std::string& prefix, Fix fix);

void use_managers(const Snapshot& snapshot, std::vector<Finding>& findings);
void use_managers(const Snapshot& snapshot, Combination& combination);

}  // namespace cudafit::fix
