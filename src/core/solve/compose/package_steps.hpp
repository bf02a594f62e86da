#pragma once

#include <vector>

#include "core/solve/solver.hpp"

// A plan's packages as actions for pip, uv or conda.
namespace cudafit::solve {

// Never `automatic`, nor one that cannot serve the plan's system and Python.
Installer installer_for(const Snapshot& snapshot, const Plan& plan, Installer asked);

// The new environment if there is one, the removals, then the installations.
std::vector<Fix> package_stages(const Snapshot& snapshot, const Plan& plan, Installer installer);

}  // namespace cudafit::solve
