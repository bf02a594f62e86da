#pragma once

#include "core/solve/request/request.hpp"

// What a system and an address make of the wishes for extensions.
namespace cudafit::solve {

// Puts stand-ins in the place of what the system lacks, and names the extensions that are asked for by their
// repositories. What an extension from an address stands on is asked for too.
void settle_extensions(Request& request, const System& system);

// Gives what the system lacks, and nothing replaces, a family of its own, so that the search refuses it.
void mark_lacking(Request& request, const System& system);

// Whether it is for the source code of a package whose build the tables know.
bool is_known_source(const Wish& wish);

}  // namespace cudafit::solve
