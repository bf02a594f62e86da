#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/snapshot.hpp"
#include "sources/machine/machine.hpp"

namespace cudafit::sources {

// Nothing if the folder holds neither nvcc nor the CUDA runtime. Runs no program.
std::optional<Toolkit> read_toolkit(const std::string& root, const Machine& machine);

// Every toolkit once, those that something selects first. `environments` may bring their own through conda or pip.
std::vector<Toolkit> find_toolkits(const Machine& machine, const std::vector<PythonEnvironment>& environments = {});

// The limits that a toolkit's host_config.h enforces with #error.
CompilerLimits parse_host_config(std::string_view header);

// In the snapshot's toolkits and environments, the store, the usual folders and those that variables name.
std::vector<Cudnn> find_cudnns(const Snapshot& snapshot, const Machine& machine);

}  // namespace cudafit::sources
