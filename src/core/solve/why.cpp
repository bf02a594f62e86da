// `plan --why`.
#include "core/solve/compose/compose.hpp"
#include "core/solve/request/selecting.hpp"
#include "core/solve/request/settling.hpp"
#include "core/solve/request/unknowns.hpp"
#include "core/solve/search/reasons.hpp"

namespace cudafit::solve {

std::vector<BuildVerdict> explain_rejection(const Snapshot& snapshot, const Request& given, const Wish& wish) {
    Request request = for_target(snapshot, given);
    request.wishes.push_back({.text = wish.family, .name = wish.family, .family = wish.family});
    const Problem problem = problem_for(snapshot, request);
    Selection selection = select_for(snapshot, request, problem).value_or(Selection{.machine = problem.machine});
    if (problem.machine.driver) selection.machine.set_driver(problem.machine.driver, problem.machine.cuda);
    const auto python = present_python(snapshot);
    if (python && !request.python) selection.machine.python = python->first(2);

    auto offers = offers_for(wish, selection.machine);
    const std::string version = offers.empty() ? "" : offers.back().version;
    std::erase_if(offers, [&](const Offer& offer) { return offer.version != version; });
    std::vector<BuildVerdict> verdicts;
    const Offer* chosen = selection.find(wish.family);
    for (const auto& offer : offers) {
        // A wheel may be listed twice, for two sources of its libraries.
        if (!verdicts.empty() && verdicts.back().subject == offer.label()) continue;
        BuildVerdict verdict{.subject = offer.label(), .fits = !rejection_of(offer, selection.machine)};
        const bool is_chosen = chosen != nullptr && chosen->label() == offer.label();
        const auto obstacle = obstacle_to(offer, problem, selection);
        if (offer.family == "cuda" && chosen != nullptr) verdict.subject = wish.text;
        verdict.reason = obstacle.value_or(
            Message{is_chosen ? "plan.why-chosen" : "plan.why-passed-over", {{"subject", verdict.subject}}});
        verdicts.push_back(std::move(verdict));
    }
    if (offers.empty()) verdicts.push_back({.subject = wish.text, .reason = why_no_offer(wish, selection.machine)});
    return verdicts;
}

}  // namespace cudafit::solve
