#pragma once

#include "core/solve/solver.hpp"

namespace cudafit::solve {

// The request as it stands on the target: with markers, neighbours, constraints, addresses and indexes settled.
Request for_target(const Snapshot& snapshot, const Request& given);

}  // namespace cudafit::solve
