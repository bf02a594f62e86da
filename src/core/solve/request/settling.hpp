#pragma once

#include <optional>
#include <vector>

#include "core/model/finding.hpp"
#include "core/model/plan.hpp"
#include "core/solve/search/search.hpp"
#include "core/solve/solver.hpp"

// A request as it stands on a machine, and what of it lies outside the tables: that is unknown, never unsupported.
namespace cudafit::solve {

// The request as it stands on the target: with markers, neighbours, constraints, addresses and indexes settled.
Request for_target(const Snapshot& snapshot, const Request& given);

// The family's packages pass through to pip, which takes them as PyPI has them.
Request with_family_on_cpu(Request request, std::string family);

Problem problem_for(const Snapshot& snapshot, const Request& request);

// No GPU to plan for, one newer than the tables, or a Jetson, whose wheels come with JetPack.
std::optional<Finding> unknown_hardware(const Snapshot& snapshot, const Problem& problem);

// Returns the wishes for releases newer than the tables, and puts the newest known release in their place.
std::vector<Wish> take_newer_wishes(Problem& problem, std::vector<Finding>& warnings);
// Asks pip for what the user wrote, from where the newest known release would come.
void restore_newer_wishes(const std::vector<Wish>& newer, std::vector<PlannedPackage>& packages);

// A version, or a Python, that the tables do not list.
std::optional<Finding> unlisted_version(const Problem& problem);
Message why_no_offer(const Wish& wish, const Machine& machine);

}  // namespace cudafit::solve
