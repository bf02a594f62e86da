#pragma once

#include "core/model/finding.hpp"
#include "core/model/snapshot.hpp"

namespace cudafit::check {

// Runs every rule and puts the root cause first. What a cause's fix is likely to remove is folded under it, until
// `fix::attach_fixes` has tried that. A rule whose facts are unknown says nothing.
Diagnosis diagnose(const Snapshot& snapshot);

// Only the rules that tell whether CUDA starts at all: variables, GPUs and driver.
void check_machine(const Snapshot& snapshot, std::vector<Finding>& findings);

// Whether the catalog has a new build of `leader` bring one of `name`: its companions and its other parts.
bool moves_with(const std::string& name, const std::string& leader);
// Whether it was compiled against torch.
bool is_torch_extension(const Package& package);

}  // namespace cudafit::check
