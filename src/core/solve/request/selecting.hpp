#pragma once

#include <optional>

#include "core/solve/search/search.hpp"
#include "core/solve/solver.hpp"

// From a snapshot and a request to a selection.
namespace cudafit::solve {

Problem problem_for(const Snapshot& snapshot, const Request& request);
// With the present driver if that is possible, else with the newest that the GPUs can have.
std::optional<Selection> select_for(const Snapshot& snapshot, const Request& request, Problem problem);

}  // namespace cudafit::solve
