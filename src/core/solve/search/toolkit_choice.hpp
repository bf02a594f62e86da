#pragma once

#include <optional>
#include <vector>

#include "core/base/lists.hpp"
#include "core/compat/driver.hpp"
#include "core/compat/toolkit.hpp"
#include "core/model/finding.hpp"
#include "core/model/plan.hpp"

// Which toolkit and host compiler to choose among those that compat/ accepts. A Jetson's come with JetPack.
namespace cudafit::solve {

using compat::Machine;
using compat::machine_of;
using compat::Verdict;

// The major.minor versions that can serve the machine, best first: the newest that the driver supports fully, then
// those that run by minor-version compatibility, then the last resorts. What is installed plays no part.
std::vector<Version> suitable_toolkits(const Machine& machine);
// Whether it is from before a GPU, or beyond what NVIDIA supports on the system.
bool is_last_resort(const Version& cuda, const Machine& machine);

// The installed compiler that this toolkit takes, or the one to install.
std::optional<PlannedTool> choose_compiler(const Snapshot& snapshot, const Version& cuda);

// The compiler to name to nvcc; empty if it finds the right one by itself. On Windows vcvarsall chooses it.
std::string host_compiler_to_name(const Snapshot& snapshot, const Version& cuda,
                                  const std::optional<PlannedTool>& chosen);

// Whether the machine has a Jetson that the frameworks' own aarch64 wheels are not made for.
bool needs_jetson_wheels(const Machine& machine);

// A Jetson is an Arm machine, and its driver's own number is not on the scale of the desktop's: this puts there the
// desktop driver of the same CUDA.
Machine as_jetson(Machine machine, const Driver& driver);

// Stands in for installing a driver, a toolkit or cuDNN.
Fix jetpack_stage(const compat::JetPack& jetpack);

}  // namespace cudafit::solve
