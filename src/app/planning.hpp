#pragma once

#include "app/changes/workflows.hpp"
#include "core/solve/solver.hpp"

// A plan whose packages are resolved whole.
namespace cudafit::app {

// `where_possible` is for a workflow that goes on to install. Where uv cannot run or be had, it takes the tables' plan
// and leaves the resolving to pip.
enum class Resolving { demanded, where_possible };

Result<solve::Outcome> plan_whole(const Context& context, const ChangeOptions& options, const Snapshot& snapshot,
                                  solve::Request request, Resolving resolving = Resolving::where_possible);

}  // namespace cudafit::app
