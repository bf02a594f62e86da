#include "core/solve/solver.hpp"

#include "core/base/strings.hpp"
#include "core/catalog/gpus.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/solve/compose/compose.hpp"
#include "core/solve/compose/indexes.hpp"
#include "core/solve/compose/package_steps.hpp"
#include "core/solve/request/selecting.hpp"
#include "core/solve/request/settling.hpp"
#include "core/solve/request/unknowns.hpp"
#include "core/solve/search/conflict.hpp"
#include "core/solve/search/jetson.hpp"
#include "core/solve/search/reasons.hpp"

namespace cudafit::solve {
namespace {

std::optional<Finding> update_note(const Snapshot& snapshot, Problem problem, const Selection& selection) {
    problem.machine = with_newest_driver(std::move(problem.machine));
    const bool fixed = snapshot.host.driver.assumed || jetson_of(problem.machine) != nullptr;
    if (fixed || problem.machine.driver <= selection.machine.driver) return std::nullopt;
    const auto better = best_selection(problem, present_python(snapshot));
    if (!better) return std::nullopt;
    auto gained = labels_of(*better);
    std::erase_if(gained, [&](const std::string& label) { return is_among(label, labels_of(selection)); });
    if (gained.empty()) return std::nullopt;
    Version cuda = better->toolkit.value_or(Version{});
    for (const auto& offer : better->offers) {
        if (offer.build != nullptr) cuda = std::max(cuda, offer.build->cuda);
    }
    const Version needed = std::max(
        std::min(catalog::required_driver(cuda, snapshot.host.system.os), problem.machine.driver).value_or(Version{}),
        cudnn_driver_of(*better));
    return plan_note(FindingId::driver_update, "driver",
                     {"plan.driver-update", {{"needed", needed}, {"gained", gained}}});
}

std::vector<Finding> request_notes(const Snapshot& snapshot, const Request& request, const Selection& selection,
                                   const Plan& plan) {
    std::vector<Finding> notes;
    for (const auto& wish : request.wishes) {
        if (const auto gpu_name = catalog::gpu_name_for(wish.name); !gpu_name.empty()) {
            notes.push_back(plan_note(FindingId::cpu_only_build, wish.name,
                                      {"plan.cpu-package", {{"name", wish.name}, {"gpu-name", gpu_name}}}));
        }
    }
    const auto misses_mirror = [&](const Offer& offer) {
        return offer.build != nullptr && !offer.build->on_pypi && !is_mirrored(*offer.build, request.mirror);
    };
    const auto unmirrored = std::ranges::find_if(selection.offers, misses_mirror);
    if (!request.mirror.empty() && unmirrored != selection.offers.end()) {
        notes.push_back(
            plan_note(FindingId::usage, "mirror",
                      {"plan.not-mirrored", {{"mirror", request.mirror}, {"subject", unmirrored->label()}}}));
    }
    if (const auto unused = unused_indexes(request, plan); !unused.empty())
        notes.push_back(plan_note(FindingId::usage, "index", {"plan.indexes-unused", {{"addresses", unused}}}));
    if (plan.python && request.installer == Installer::conda)
        notes.push_back(plan_note(FindingId::usage, "conda", Message{"plan.conda-uses-pip"}));
    if (request.installer == Installer::uv && installer_for(snapshot, plan, request.installer) != Installer::uv) {
        notes.push_back(plan_note(FindingId::usage, "uv", Message{"plan.uv-unusable"}));
    }
    return notes;
}

// With the same wishes on the snapshot that the relaxed problem describes.
std::optional<Plan> plan_relaxed(Snapshot snapshot, Request request, const Problem& relaxed) {
    snapshot.host.system = relaxed.machine.system;
    snapshot.host.gpus = relaxed.machine.gpus;
    if (snapshot.host.driver.assumed)
        snapshot.host.driver = {.version = with_newest_driver(relaxed.machine).driver, .assumed = true};
    request.python = relaxed.machine.python;
    std::erase_if(request.wishes, [&](const Wish& wish) {
        return !wish.family.empty() || (wish.name == "numpy" && relaxed.numpy.empty());
    });
    request.wishes.insert(request.wishes.begin(), relaxed.wishes.begin(), relaxed.wishes.end());
    return find_plan(snapshot, request);
}

// What a card that no official wheel serves can still do.
std::vector<Fix> last_resorts(const Machine& machine) {
    const auto gpus = machine.capabilities();
    const auto* oldest = gpus.empty() ? nullptr : catalog::architecture_of(gpus.front());
    std::vector<Fix> fixes{{.summary = Message{"plan.left-cpu"}}};
    if (oldest == nullptr || !oldest->last_toolkit) return fixes;
    const std::vector<Argument> facts{{"cuda", *oldest->last_toolkit}, {"capability", oldest->capability.text()}};
    fixes.push_back({.summary = {"plan.left-source", facts}});
    fixes.push_back({.summary = {"plan.left-toolkit", facts}});
    return fixes;
}

void add_nearest(const Snapshot& snapshot, const Request& request, const Problem& problem, Outcome& outcome) {
    Finding& conflict = outcome.diagnosis.findings.front();
    const auto relaxed = nearest_solvable(problem);
    const bool other_machine = relaxed && (relaxed->problem.machine.system.os != snapshot.host.system.os ||
                                           relaxed->problem.machine.system.version != snapshot.host.system.version);
    Snapshot target = snapshot;
    if (other_machine) target = {.host = {.gpus = snapshot.host.gpus, .driver = snapshot.host.driver}};
    if (relaxed) outcome.nearest = plan_relaxed(target, request, relaxed->problem);
    if (!outcome.nearest) {
        if (conflict.id == FindingId::gpu_too_old_for_build) conflict.fixes = last_resorts(problem.machine);
        return;
    }
    const Plan& nearest = *outcome.nearest;
    std::vector<std::string> parts = stack_of(nearest);
    Fix fix{.scope = Fix::Scope::manual,
            .summary = {relaxed->changes.empty() ? "plan.nearest" : "plan.nearest-if",
                        {{"stack", parts}, {"changes", relaxed->changes}}}};
    for (const auto& stage : other_machine ? std::vector<Fix>{} : nearest.stages) {
        if (stage.scope == Fix::Scope::manual) fix.actions.push_back(Manual::say(stage.summary));
        if (stage.scope != Fix::Scope::manual)
            fix.actions.insert(fix.actions.end(), stage.actions.begin(), stage.actions.end());
    }
    conflict.fixes.push_back(std::move(fix));
}

}  // namespace

std::vector<std::string> stack_of(const Plan& plan) {
    std::vector<std::string> parts;
    for (const auto& package : plan.packages) {
        if (package.kind == PlannedPackage::Kind::plain) continue;
        parts.emplace_back(
            trim(package.name + " " + catalog::build_text(package.name, package.version, package.variant)));
    }
    if (plan.toolkit) parts.push_back("CUDA " + plan.toolkit->version.text());
    if (plan.cudnn) parts.push_back("cuDNN " + plan.cudnn->version.text());
    if (plan.python && plan.new_environment) parts.push_back("Python " + plan.python->text());
    return parts;
}

std::optional<Plan> find_plan(const Snapshot& snapshot, const Request& given) {
    const Request request = for_target(snapshot, given);
    Problem problem = problem_for(snapshot, request);
    if (needs_jetson_wheels(problem.machine)) return std::nullopt;
    auto selection = select_for(snapshot, request, problem);
    if (!selection) return std::nullopt;
    return compose_plan(snapshot, request, std::move(problem), std::move(*selection));
}

Outcome solve(const Snapshot& snapshot, const Request& given) {
    const Request request = for_target(snapshot, given);
    Problem problem = problem_for(snapshot, request);
    Outcome outcome;
    auto& findings = outcome.diagnosis.findings;
    std::ranges::copy_if(request.notes, std::back_inserter(findings),
                         [](const Finding& note) { return note.severity == Severity::error; });
    if (!findings.empty()) return outcome;
    if (auto unknown = unknown_hardware(snapshot, problem)) return {.diagnosis = {{std::move(*unknown)}, true}};
    const auto newer = take_newer_wishes(problem);
    findings = notes_on_newer(newer);
    outcome.diagnosis.undecided = !newer.empty();

    const auto selection = select_for(snapshot, request, problem);
    if (!selection) {
        auto unlisted = unlisted_version(problem);
        Finding conflict = unlisted ? std::move(*unlisted) : conflict_in(problem);
        outcome.diagnosis.undecided |= unlisted.has_value();
        if (outcome.diagnosis.undecided) conflict.severity = Severity::warning;
        findings.insert(findings.begin(), std::move(conflict));
        add_nearest(snapshot, request, problem, outcome);
        return outcome;
    }
    outcome.plan = compose_plan(snapshot, request, problem, *selection, newer);
    for (auto& note : caveats_of(*selection)) {
        if (newer.empty() || note.id != FindingId::untested) findings.push_back(std::move(note));
    }
    for (auto& note : request_notes(snapshot, request, *selection, *outcome.plan)) findings.push_back(std::move(note));
    findings.insert(findings.end(), request.notes.begin(), request.notes.end());
    if (auto note = newer.empty() ? update_note(snapshot, problem, *selection) : std::nullopt)
        findings.push_back(std::move(*note));
    sort_findings(findings);
    return outcome;
}

}  // namespace cudafit::solve
