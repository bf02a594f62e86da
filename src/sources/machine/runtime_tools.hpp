#pragma once

#include "core/model/snapshot.hpp"
#include "sources/machine/machine.hpp"

namespace cudafit::sources {

// The variables that bear on CUDA or that the tables judge. Snapshots get shared, so none that could hold a secret.
Variables recorded_variables(const Machine& machine);

// Looks only for what the environment's packages, which must have been read, would look for.
RuntimeTools probe_runtime_tools(const PythonEnvironment& environment, const Snapshot& snapshot,
                                 const Machine& machine);

}  // namespace cudafit::sources
