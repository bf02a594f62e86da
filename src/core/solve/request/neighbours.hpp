#pragma once

#include <vector>

#include "core/solve/solver.hpp"

// Packages whose versions the planner does not choose, but which bear on those that it does.
namespace cudafit::solve {

// Adds the torch that pip would otherwise choose blindly, and takes out what would clash with the planned one or is
// conda's alone. Markers are judged for `system` and `python`.
Request with_neighbours_settled(Request request, const System& system, const Version& python);

// Says what was added or taken out, and which packages the plan cannot answer for.
std::vector<Finding> neighbour_notes(const Request& given, const Request& settled);

}  // namespace cudafit::solve
