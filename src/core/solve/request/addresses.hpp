#pragma once

#include "core/model/system.hpp"
#include "core/solve/request/request.hpp"

namespace cudafit::solve {

// What is named by a path or a URL is installed from there. A wheel that the tables know by its name is planned as
// that build. Anything else passes through to pip, with all that stands on it, so that no other build takes its place.
// A wheel for one Python demands that Python; one that cannot be installed on the target is an error among the notes.
void settle_addresses(Request& request, const System& system);

}  // namespace cudafit::solve
