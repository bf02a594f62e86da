#include "core/solve/search/reasons.hpp"

#include "core/base/strings.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/compat/needs.hpp"

namespace cudafit::solve {
namespace {

using catalog::Libraries;

const Wish& wish_for(const Offer& offer, const Problem& problem) {
    return *std::ranges::find(problem.wishes, offer.family, &Wish::family);
}

bool follows_torch(const Offer& offer) { return offer.build != nullptr && offer.build->libraries == Libraries::none; }

Message caution_text(const Offer& offer, const Machine& machine) {
    if (offer.unofficial_on_system)
        return compat::judge_platform(compat::needs_of(*offer.build), machine.system).reason;
    std::vector<Argument> facts{{"subject", offer.label()}};
    if (offer.cudnn_driver) {
        facts.emplace_back("cudnn", offer.build->cudnn->first(2));
        facts.emplace_back("needed", *offer.cudnn_driver);
    }
    return {"plan.caution-" + offer.caution(), std::move(facts)};
}

Version driver_for(const Version& cuda, const Machine& machine) {
    return catalog::required_driver(cuda, machine.system.os).value_or(Version{});
}

// The solid offer that comes next after this one by version and CUDA.
std::optional<Offer> next_newer(const Offer& offer, const Problem& problem, const Machine& machine) {
    bool passed = false;
    for (auto& other : offers_for(wish_for(offer, problem), machine)) {
        const bool solid = other.build != nullptr ? other.build->caution.empty() : other.caution().empty();
        if (passed && solid && other.label() != offer.label()) return other;
        passed |= other.label() == offer.label();
    }
    return std::nullopt;
}

// What pip will bring: for a range, the newest of its major version, unless another package pins it.
Version cuda_in_use(const Offer& offer, const Selection& selection) {
    Version cuda = offer.build->cuda;
    if (offer.build->libraries != Libraries::ranged) return cuda;
    if (const auto* pinning = pinning_build(selection)) return pinning->cuda;
    for (const auto& known : catalog::cuda_versions()) {
        if (known.version.major() == cuda.major()) cuda = known.version;
    }
    return cuda;
}

void add_driver_notes(const Selection& selection, std::vector<Finding>& notes) {
    const Machine& machine = selection.machine;
    Version newest = selection.toolkit.value_or(Version{});
    for (const auto& offer : selection.offers) {
        if (offer.build != nullptr) newest = std::max(newest, cuda_in_use(offer, selection));
    }
    if (newest.major() == 0) return;
    if (const Verdict verdict = judge_driver({.cuda = newest}, machine); verdict.degraded())
        notes.push_back(plan_note(verdict.id, "driver", verdict.reason));
    if (const Verdict verdict = judge_forward_compatibility(machine); verdict.degraded())
        notes.push_back(plan_note(verdict.id, "driver", verdict.reason));
}

void add_build_caveats(const Offer& offer, const Machine& machine, std::vector<Finding>& notes) {
    const catalog::Build& build = *offer.build;
    const Argument subject{"subject", offer.label()};
    const auto warn = [&](Message message) {
        notes.push_back(plan_note(FindingId::untested, offer.family, std::move(message), Severity::warning));
    };
    if (!offer.native) warn({"compat.compiled-at-load", {subject}});
    if (follows_torch(offer)) return;

    for (const auto& gpu : machine.gpus) {
        const bool own_libraries = build.libraries == Libraries::bundled || build.libraries == Libraries::pinned;
        if (own_libraries && compat::judge_target(build.cuda, gpu).id == FindingId::toolkit_too_old_for_gpu) {
            warn({"plan.older-than-gpu", {subject, {"gpu", compat::gpu_label(gpu)}}});
        }
        if (build.cudnn && compat::judge_cudnn(*build.cudnn, gpu).refused()) {
            warn({"plan.cudnn-beyond-gpu",
                  {subject, {"cudnn", build.cudnn->first(2)}, {"gpu", compat::gpu_label(gpu)}}});
        }
    }
    if (offer.family == "onnxruntime" && build.libraries == Libraries::ranged) {
        notes.push_back(plan_note(FindingId::usage, offer.family, Message{"plan.preload"}));
    }
}

}  // namespace

std::optional<Message> obstacle_to(const Offer& offer, const Problem& problem, const Selection& selection) {
    const Machine& machine = selection.machine;
    if (const auto rejection = rejection_of(offer, machine)) return rejection->verdict.reason;
    if (const auto clash = numpy_clash(offer, problem.numpy)) return clash->reason;
    for (const auto& other : selection.offers) {
        // Companions that were not asked for by version would move with torch.
        const bool would_follow =
            (follows_torch(other) || follows_torch(offer)) && wish_for(other, problem).versions.empty();
        const auto clash = other.family == offer.family || would_follow ? std::nullopt : clash_between(other, offer);
        if (clash) return clash->reason;
    }
    if (!offer.caution().empty()) return caution_text(offer, machine);
    if (!offer.native) return Message{"compat.compiled-at-load", {{"subject", offer.label()}}};
    if (offer.build == nullptr || fully_supports(machine, offer.build->cuda)) return std::nullopt;
    return Message{"plan.not-fully-supported",
                   {{"subject", offer.label()}, {"needed", driver_for(offer.build->cuda, machine)}}};
}

Message reason_for(const Offer& offer, const Problem& problem, const Selection& selection) {
    const Offer* torch = selection.find("torch");
    if (follows_torch(offer) && torch != nullptr) return {"plan.reason-companion", {{"torch", torch->version}}};
    const bool pinned = !wish_for(offer, problem).versions.pinned().empty();
    Message reason{pinned ? "plan.reason-asked" : "plan.reason-newest",
                   {{"capability", capability_texts(selection.machine)}}};
    if (!offer.native) reason = Message{"plan.reason-ptx"};
    if (offer.build == nullptr) reason = Message{offer.compiles ? "plan.reason-compiled" : "plan.reason-on-torch"};
    const auto newer = next_newer(offer, problem, selection.machine);
    const auto obstacle = newer ? obstacle_to(*newer, problem, selection) : std::nullopt;
    return obstacle ? Message{"plan.reason-held-back", {{"reason", reason}, {"obstacle", *obstacle}}} : reason;
}

std::vector<Finding> caveats_of(const Selection& selection) {
    std::vector<Finding> notes;
    add_driver_notes(selection, notes);
    if (selection.toolkit) {
        for (const Verdict& verdict :
             toolkit_verdicts(*selection.toolkit, selection.machine, compat::Presence::to_install)) {
            if (verdict.id != FindingId::minor_version_compatibility)
                notes.push_back(plan_note(verdict.id, "toolkit", verdict.reason, Severity::warning));
        }
    }
    const Offer* torch = selection.find("torch");
    for (const auto& offer : selection.offers) {
        const bool said_of_torch = follows_torch(offer) && torch != nullptr && torch->caution() == offer.caution();
        if (!offer.caution().empty() && !said_of_torch) {
            notes.push_back(plan_note(FindingId::untested, offer.family, caution_text(offer, selection.machine),
                                      Severity::warning));
        }
        if (offer.build != nullptr) add_build_caveats(offer, selection.machine, notes);
    }
    const System& system = selection.machine.system;
    if (catalog::windows_limits(system) && std::ranges::any_of(selection.offers, &Offer::build)) {
        notes.push_back(
            plan_note(FindingId::untested, "system", {"plan.old-windows", {{"system", compat::system_label(system)}}}));
    }
    const auto gpus = selection.machine.capabilities();
    if (system.os == Os::wsl2 && !gpus.empty() && gpus.front().major < 6) {
        notes.push_back(plan_note(FindingId::untested, "system", Message{"plan.wsl-before-pascal"}, Severity::warning));
    }
    return notes;
}

Finding plan_note(FindingId id, std::string subject, Message message, Severity severity) {
    return {.id = id, .severity = severity, .subject = std::move(subject), .message = std::move(message)};
}

std::vector<std::string> labels_of(const Selection& selection) {
    std::vector<std::string> labels;
    for (const auto& offer : selection.offers) {
        if (offer.family == "cuda") labels.push_back("CUDA " + selection.toolkit.value_or(Version{}).text());
        if (offer.build != nullptr || offer.project) labels.push_back(offer.label());
    }
    return labels;
}

}  // namespace cudafit::solve
