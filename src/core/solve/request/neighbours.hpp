#pragma once

#include "core/solve/request/request.hpp"

namespace cudafit::solve {

// For packages whose versions the planner does not choose, but which bear on those that it does: adds the torch that
// pip would otherwise choose blindly, and takes out what would clash with the planned one or is conda's alone.
void settle_neighbours(Request& request);

}  // namespace cudafit::solve
