#pragma once

#include "core/solve/search/search.hpp"
#include "core/solve/solver.hpp"

namespace cudafit::solve {

// Turns a selection into what to install, where, and by which commands.
Plan compose_plan(const Snapshot& snapshot, const Request& request, Problem problem, Selection selection,
                  const std::vector<Wish>& newer_than_tables = {});

// The plan's packages for its Python: the selection's, then the limits they need, then what passes through.
std::vector<PlannedPackage> packages_of(const Request& request, const Problem& problem, const Selection& selection,
                                        const Plan& plan, const std::string& host_compiler);

// The version of the environment to plan for, unless it cannot take CUDA wheels at all.
std::optional<Version> present_python(const Snapshot& snapshot);

}  // namespace cudafit::solve
