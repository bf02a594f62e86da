#pragma once

#include <optional>
#include <vector>

#include "core/model/finding.hpp"
#include "core/model/plan.hpp"
#include "core/solve/search/search.hpp"

// What lies outside the tables. That is unknown, never unsupported.
namespace cudafit::solve {

// No GPU to plan for, one newer than the tables, or a Jetson, whose wheels come with JetPack.
std::optional<Finding> unknown_hardware(const Snapshot& snapshot, const Problem& problem);

// Returns the wishes for releases newer than the tables, and puts the newest known release in their place.
std::vector<Wish> take_newer_wishes(Problem& problem);
std::vector<Finding> notes_on_newer(const std::vector<Wish>& newer);
// Asks pip for what the user wrote, from where the newest known release would come.
void restore_newer_wishes(const std::vector<Wish>& newer, std::vector<PlannedPackage>& packages);

// A version, or a Python, that the tables do not list.
std::optional<Finding> unlisted_version(const Problem& problem);
Message why_no_offer(const Wish& wish, const Machine& machine);

}  // namespace cudafit::solve
