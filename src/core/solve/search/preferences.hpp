#pragma once

#include <functional>
#include <vector>

#include "core/solve/search/search.hpp"

// What the search would rather have than the newest releases, as long as everything still goes together.
namespace cudafit::solve {

// The offers for one wish, best first.
using Domain = std::vector<const Offer*>;

// Narrows the domains in turn: to wheels that need no compiler and no toolkit, to the makers' own, and to the torch
// that was built with the CUDA that is asked for. Then puts first the torch that the rest is made for.
void apply_preferences(const Problem& problem, std::vector<Domain>& domains,
                       const std::function<bool(const std::vector<Domain>&)>& is_solvable);

// How many of its packages are compiled though wheels of them exist.
std::size_t avoidable_builds(const Selection& selection);

}  // namespace cudafit::solve
