#include "core/solve/whole/whole.hpp"

#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/compat/requirements.hpp"
#include "core/solve/compose/compose.hpp"
#include "core/solve/nearest.hpp"
#include "core/solve/whole/trial.hpp"

namespace cudafit::solve {
namespace {

constexpr std::size_t most_pythons_tried = 4;

bool is_soft(const Request& request, const std::string& name) {
    return std::ranges::none_of(request.wishes,
                                [&](const Wish& wish) { return wish.name == name && !wish.from_conda; });
}

// Lower is better.
auto cost_of(const Trial& trial, const Request& asked) {
    const auto is_hard = [&](const auto& entry) { return !is_soft(asked, entry.first); };
    const auto is_dropped = [&](const auto& entry) { return trial.release(entry.first) == nullptr; };
    return std::tuple(std::ranges::count_if(trial.concessions, is_dropped),
                      std::ranges::count_if(trial.concessions, is_hard), trial.breaks_on_python, trial.compiled.size(),
                      trial.concessions.size());
}

bool other_python_may_do_better(const Trial& trial) {
    const auto is_compiled = [&](const python::Requirement& bound) { return trial.compiled.contains(bound.name); };
    return trial.breaks_on_python || std::ranges::any_of(trial.python_bound, is_compiled) ||
           std::ranges::any_of(trial.concessions, [](const auto& entry) { return entry.second.by_python; });
}

struct Found {
    std::optional<Trial> best;
    std::optional<Concession> failure;
};

class WholeSearch {
public:
    WholeSearch(const Request& asked, Resolver& resolver, std::string today)
        : asked_(asked), resolver_(resolver), listings_(resolver), today_(std::move(today)) {}

    Result<Outcome> run(const Snapshot& snapshot) {
        Request exact = asked_;
        exact.takes_nearest = false;
        Outcome tables = solve(snapshot, exact);
        if (tables.plan ? !tables.plan->python : !tables.nearest) return tables;
        if (const auto dated = choose_date(); !dated) return fail(dated.error());
        if (tables.plan) return finish({snapshot, asked_}, std::nullopt);
        const auto relaxed = nearest_request(snapshot, asked_);
        if (!relaxed) return tables;
        Finding conflict = tables.diagnosis.findings.front();
        conflict.fixes.clear();
        return finish(*relaxed, conflict);
    }

private:
    Result<> choose_date() {
        const auto is_bounded = [](const Wish& wish) { return wish.address.empty() && !wish.versions.empty(); };
        // Every index has pip, so its page tells whether this one answers and states dates.
        auto names = mapped(filtered(asked_.wishes, is_bounded), &Wish::name);
        names.emplace_back("pip");
        return listings_.fetch(names).map([&] {
            dating_ = dating_of(asked_, listings_, today_);
            names.push_back(asked_.wishes.empty() ? "pip" : asked_.wishes.front().name);
            lacks_dates_ = !dating_.date.empty() && std::ranges::none_of(names, [&](const std::string& name) {
                return is_dated(listings_.of(name));
            });
            if (lacks_dates_) dating_ = {};
        });
    }

    Trial trial_for(const Relaxed& ground, const Version& python) {
        Trial trial{&ground.snapshot, &resolver_,
                    &listings_,       ground.request,
                    python,           asked_.as_of.empty() ? date_that_knows(python, dating_.date) : dating_.date};
        trial.request.is_resolved = true;
        trial.request.takes_nearest = false;
        const auto facts = compat::marker_facts(trial.system(), python);
        for (auto* wishes : {&trial.request.wishes, &trial.request.constraints}) {
            for (Wish& wish : *wishes) wish.applies = python::evaluate_marker(wish.marker, facts) != python::Truth::no;
        }
        for (const Wish& wish : trial.request.wishes) {
            // Only these pages are at hand. The others are asked for if a source turns up.
            if (!wish.family.empty() || !wish.address.empty() || wish.versions.empty()) continue;
            const Listing& listing = listings_.of(wish.name);
            const Place anywhere{trial.system(), {}, true};
            if (ships_native_wheels(listing) && !usable_releases(listing, wish.versions, anywhere).empty())
                trial.wheels_only.insert(wish.name);
        }
        return trial;
    }

    void concede_moved_builds(Trial& trial, FindingId cause) const {
        for (const Wish& wish : trial.request.wishes) {
            const Wish* first = find_by(asked_.wishes, &Wish::name, wish.name);
            if (first != nullptr && !first->versions.empty() && !wish.versions.pinned().empty() &&
                !first->versions.releases().allows(wish.versions.pinned()))
                trial.concessions[wish.name] = {cause, Message{"plan.moved-for-machine"}};
        }
    }

    // Returns whether another Python is worth trying.
    bool weigh(const Trial& trial, bool holds, Found& found) const {
        if (!holds) {
            if (!found.failure) found.failure = trial.failure;
            return trial.failure && trial.failure->by_python;
        }
        if (!found.best || cost_of(trial, asked_) < cost_of(*found.best, asked_)) found.best = trial;
        return other_python_may_do_better(trial);
    }

    Result<Found> search(const Relaxed& ground, const std::optional<Finding>& conflict) {
        Found found;
        std::size_t tried = 0;
        std::vector<python::Requirement> python_bound;
        const System system = system_to_plan_for(ground.snapshot);
        for (const Version& python :
             pythons_to_try(ground.request, system, present_python(ground.snapshot), dating_.date, listings_)) {
            if (found.best && !allows_series(asked_.pythons, python)) break;
            Trial trial = trial_for(ground, python);
            const auto lacks_wheels = [&](const python::Requirement& bound) {
                return usable_releases(listings_.of(bound.name), bound.versions, {system, python, true}).empty();
            };
            if (std::ranges::any_of(python_bound, lacks_wheels) || !table_plan(trial, trial.request)) continue;
            if (conflict) concede_moved_builds(trial, conflict->id);
            resolver_.say({"whole.trying", {{"python", python}}});
            const auto holds = settle(trial, Moves::allowed);
            if (!holds) return fail(holds.error());
            if (!trial.python_bound.empty()) python_bound.push_back(trial.python_bound.front());
            if (!weigh(trial, *holds, found) || ++tried == most_pythons_tried) break;
        }
        return found;
    }

    static Finding finding_of(const std::string& subject, const Concession& cause) {
        return {.id = cause.id, .subject = subject, .message = cause.reason};
    }

    // A project that was made for Linux is better off in WSL2 than without its parts.
    static std::optional<Finding> windows_lacks(const Found& found) {
        if (!found.best)
            return found.failure && found.failure->by_windows ? std::optional(finding_of("Windows", *found.failure))
                                                              : std::nullopt;
        for (const auto& [name, concession] : found.best->concessions) {
            if (concession.by_windows && !is_soft(found.best->request, name)) return finding_of(name, concession);
            if (concession.by_windows && found.best->release(name) == nullptr) return finding_of(name, concession);
        }
        return std::nullopt;
    }

    Result<Outcome> finish(const Relaxed& ground, std::optional<Finding> conflict) {
        const auto found = search(ground, conflict);
        if (!found) return fail(found.error());
        if (const auto lack = windows_lacks(*found)) return finish(in_wsl2(ground), conflict.value_or(*lack));
        if (!found->best) {
            Outcome refusal;
            if (conflict) refusal.diagnosis.findings.push_back(*conflict);
            const Concession unexplained{FindingId::no_plan, Message{"whole.no-python"}};
            refusal.diagnosis.findings.push_back(
                finding_of(asked_.wishes.front().name, found->failure.value_or(unexplained)));
            return refusal;
        }
        const Trial& trial = *found->best;
        Outcome outcome = outcome_of(trial, asked_, dating_);
        if (!outcome.plan) return outcome;
        if (lacks_dates_)
            outcome.diagnosis.findings.push_back(plan_warning(FindingId::untested, "date", Message{"whole.no-dates"}));
        for (const auto& [name, concession] : trial.concessions) {
            const bool stands = find_by(outcome.plan->moved, &MovedPin::name, name) != nullptr;
            if (!conflict && stands && !is_soft(asked_, name)) conflict = finding_of(name, concession);
        }
        if (!allows_series(asked_.pythons, trial.python)) {
            const Message reason{"whole.no-own-python", {{"range", asked_.pythons.text()}}};
            outcome.plan->moved.push_back({"python", asked_.pythons.text(), trial.python.text(), reason});
            if (!conflict) conflict = finding_of("python", {FindingId::wheel_platform_mismatch, reason});
        }
        if (conflict) return as_nearest(std::move(outcome), std::move(*conflict), ground, asked_);
        append(outcome.diagnosis.findings, notes_on_moves(*outcome.plan));
        sort_findings(outcome.diagnosis.findings);
        return outcome;
    }

    const Request& asked_;
    Resolver& resolver_;
    Listings listings_;
    std::string today_;
    Dating dating_;
    bool lacks_dates_ = false;
};

}  // namespace

Result<Outcome> solve_whole(const Snapshot& snapshot, const Request& request, Resolver& resolver,
                            const std::string& today) {
    return WholeSearch(request, resolver, today).run(snapshot);
}

}  // namespace cudafit::solve
