#pragma once

#include <string>
#include <vector>

#include "core/model/finding.hpp"
#include "core/solve/search/search.hpp"

// Why a selection is what it is, and what to know about it.
namespace cudafit::solve {

// What keeps an offer from taking its family's place in the selection; nothing if it would do as well.
std::optional<Message> obstacle_to(const Offer& offer, const Problem& problem, const Selection& selection);

// Why this offer, and why not the next newer one.
Message reason_for(const Offer& offer, const Problem& problem, const Selection& selection);

// Where the selection leans on minor-version compatibility or on something untested.
std::vector<Finding> caveats_of(const Selection& selection);

Finding plan_note(FindingId id, std::string subject, Message message, Severity severity = Severity::note);
std::vector<std::string> labels_of(const Selection& selection);

}  // namespace cudafit::solve
