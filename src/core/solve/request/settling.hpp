#pragma once

#include "core/solve/solver.hpp"

namespace cudafit::solve {

// The request as it stands on the target: with markers, neighbours, constraints, addresses and indexes settled.
Request for_target(const Snapshot& snapshot, const Request& given);

// For packages whose versions the planner does not choose, but which bear on those that it does: adds the torch that
// pip would otherwise choose blindly, and takes out what would clash with the planned one or is conda's alone.
void settle_neighbours(Request& request);

// What is named by a path or a URL is installed from there. A wheel that the tables know by its name is planned as
// that build. Anything else passes through to pip, with all that stands on it, so that no other build takes its place.
// A wheel for one Python demands that Python; one that cannot be installed on the target is an error among the notes.
void settle_addresses(Request& request, const System& system);

}  // namespace cudafit::solve
