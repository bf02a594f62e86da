#pragma once

#include "core/solve/request/request.hpp"

// What a system and an address make of the wishes for extensions.
namespace cudafit::solve {

// Names the extensions that are asked for by their repositories. What an extension from an address stands on is asked
// for too.
void settle_repositories(Request& request);

// Puts stand-ins in the place of what the system lacks. What has none gets a family of its own, which the search
// refuses.
void settle_lacking(Request& request, const System& system);

// Whether it is for the source code of a package whose build the tables know.
bool is_known_source(const Wish& wish);

}  // namespace cudafit::solve
