#pragma once

#include "core/model/finding.hpp"
#include "core/model/snapshot.hpp"

namespace cudafit::check {

// Runs every rule, folds consequences under their causes and puts the root cause first.
// A rule whose facts are unknown says nothing.
Diagnosis diagnose(const Snapshot& snapshot);

// Only the rules that tell whether CUDA starts at all: variables, GPUs and driver.
void check_machine(const Snapshot& snapshot, std::vector<Finding>& findings);

}  // namespace cudafit::check
