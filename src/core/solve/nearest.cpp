#include "core/solve/nearest.hpp"

#include "core/base/strings.hpp"
#include "core/solve/request/settling.hpp"

namespace cudafit::solve {
namespace {

Snapshot hardware_of(const Snapshot& snapshot, const System& system) {
    return {.host = {.system = system, .gpus = snapshot.host.gpus, .driver = snapshot.host.driver}};
}

// torch's majors are one interface. Another framework's next one is another framework to a project's code.
const Wish* crosses_a_major(const Problem& asked, const Problem& relaxed) {
    return find_first(asked.wishes, [&](const Wish& wish) {
        const Wish* moved = find_by(relaxed.wishes, &Wish::family, wish.family);
        if (wish.family != "tensorflow" || moved == nullptr || wish.versions.empty()) return false;
        const Version major = moved->versions.floor().value_or(Version{}).first(1);
        return wish.versions.floor() < major && !wish.versions.allows(major) && !moved->versions.empty();
    });
}

}  // namespace

std::optional<Relaxed> nearest_request(const Snapshot& snapshot, const Request& given) {
    Request request = for_target(snapshot, given);
    request.takes_nearest = false;
    const Problem problem = problem_for(snapshot, request);
    const auto found = nearest_solvable(problem);
    const Wish* stuck = found ? crosses_a_major(problem, found->problem) : nullptr;
    if (stuck != nullptr && !request.files_read.empty()) {
        const Message change{"plan.change-cpu", {{"name", stuck->name}}};
        request = with_family_on_cpu(std::move(request), stuck->family);
        if (find_plan(snapshot, request)) return Relaxed{snapshot, request, {change}};
        auto further = nearest_request(snapshot, request);
        if (further) further->changes.push_back(change);
        return further;
    }
    if (!found) return std::nullopt;

    const Problem& relaxed = found->problem;
    const System& system = relaxed.machine.system;
    const bool other_machine = system.os != snapshot.host.system.os || system.version != snapshot.host.system.version;
    Snapshot target = other_machine ? hardware_of(snapshot, system) : snapshot;
    target.host.system = system;
    target.host.gpus = relaxed.machine.gpus;
    if (target.host.driver.assumed)
        target.host.driver = {.version = with_newest_driver(relaxed.machine).driver, .assumed = true};
    request.python = relaxed.machine.python;
    std::erase_if(request.wishes, [&](const Wish& wish) {
        return !wish.family.empty() || (wish.name == "numpy" && relaxed.numpy.empty());
    });
    request.wishes.insert(request.wishes.begin(), relaxed.wishes.begin(), relaxed.wishes.end());
    // Settling has taken out the lines for other systems, and what the planned torch brings.
    if (other_machine) request.notes.clear();
    return Relaxed{std::move(target), std::move(request), found->changes, other_machine};
}

Relaxed in_wsl2(Relaxed relaxed) {
    const System wsl2{.os = Os::wsl2, .architecture = "x86_64"};
    relaxed.snapshot = hardware_of(relaxed.snapshot, wsl2);
    relaxed.changes.push_back({"plan.change-system", {{"system", compat::system_label(wsl2)}}});
    relaxed.other_machine = true;
    return relaxed;
}

std::vector<MovedPin> builds_moved(const std::vector<Wish>& wishes, const Plan& plan) {
    std::vector<MovedPin> moves;
    for (const Wish& wish : wishes) {
        const PlannedPackage* planned = find_first(plan.packages, [&](const PlannedPackage& package) {
            return !wish.family.empty() && catalog::family_of(package.name) == wish.family;
        });
        if (planned == nullptr || planned->version.empty() || wish.versions.releases().allows(planned->version) ||
            find_by(moves, &MovedPin::name, wish.name) != nullptr)
            continue;
        moves.push_back({wish.name, wish.versions.text(), planned->version, Message{"plan.moved-for-machine"}});
    }
    return moves;
}

std::vector<Finding> notes_on_moves(const Plan& plan) {
    return mapped(plan.moved, [](const MovedPin& move) {
        Finding note = plan_warning(FindingId::pin_moved, move.name,
                                    {move.taken.empty() ? "plan.pin-left-out" : "plan.pin-moved",
                                     {{"asked", move.name + move.asked}, {"taken", move.taken}}});
        note.evidence.push_back(Evidence::note(move.reason));
        return note;
    });
}

Outcome as_nearest(Outcome planned, Finding conflict, const Relaxed& relaxed, const Request& asked) {
    const Plan& plan = *planned.plan;
    // By the tables alone, only the builds move, and the summary names them.
    auto notes = plan.resolved || asked.takes_nearest ? notes_on_moves(plan) : std::vector<Finding>{};
    append(notes, filtered(planned.diagnosis.findings, [&](const Finding& note) {
               return plan.resolved || asked.takes_nearest || note.severity == Severity::warning;
           }));
    if (asked.takes_nearest && !relaxed.other_machine) {
        conflict.severity = Severity::warning;
        notes.insert(notes.begin(), std::move(conflict));
        return {std::move(planned.plan), {std::move(notes)}};
    }
    Fix& fix = conflict.fixes.emplace_back(Fix{.scope = Fix::Scope::manual});
    auto stack = stack_of(plan);
    if (stack.empty() && plan.python) stack.push_back("Python " + plan.python->text());
    fix.summary = {relaxed.changes.empty() ? "plan.nearest" : "plan.nearest-if",
                   {{"stack", stack}, {"changes", relaxed.changes}}};
    if (relaxed.other_machine && relaxed.snapshot.host.system.os == Os::wsl2)
        fix.actions = {Manual::say(Message{"steps.wsl2"}), Manual::run({"wsl", "--install"}),
                       Manual::say(Message{"steps.wsl2-after"})};
    for (const auto& stage : relaxed.other_machine ? std::vector<Fix>{} : plan.stages) {
        const bool is_by_hand = stage.scope == Fix::Scope::manual;
        if (is_by_hand) fix.actions.emplace_back(Manual::say(stage.summary));
        if (!is_by_hand || actions_of<Manual>(stage.actions).size() == stage.actions.size())
            append(fix.actions, stage.actions);
    }
    const bool undecided = conflict.severity != Severity::error;
    notes.insert(notes.begin(), std::move(conflict));
    return {.diagnosis = {std::move(notes), undecided},
            .nearest = std::move(planned.plan),
            .nearest_is_here = !relaxed.other_machine};
}

}  // namespace cudafit::solve
