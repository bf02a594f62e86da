#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/compat/machine.hpp"

// What torch.utils.cpp_extension demands of a toolkit and of TORCH_CUDA_ARCH_LIST.
namespace cudafit::solve {

// The one of that version, else the main environment's, else the planner's choice. Only an installed one has a
// `folder`.
std::optional<Package> torch_to_extend(const Snapshot& snapshot, const std::string& version);

// A capability that this torch cannot name yet becomes the nearest that it can: 8.6 for 8.9 before torch 2.0.
std::vector<Capability> extension_targets(const Package& torch, const std::vector<Capability>& targets);

}  // namespace cudafit::solve
