#include "core/base/strings.hpp"
#include "core/catalog/extensions.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/compat/needs.hpp"
#include "core/solve/search/search.hpp"

namespace cudafit::solve {
namespace {

using catalog::Libraries;

Message caution_text(const Offer& offer, const Machine& machine) {
    if (offer.unofficial_on_system)
        return compat::judge_platform(compat::needs_of(*offer.build), machine.system).reason;
    std::vector<Argument> facts{{"subject", offer.label()}};
    if (offer.cudnn_driver) {
        facts.emplace_back("cudnn", offer.build->cudnn->first(2));
        facts.emplace_back("needed", *offer.cudnn_driver);
    }
    return {"plan.caution-" + std::string(offer.caution()), std::move(facts)};
}

// The solid offer that comes next after this one by version and CUDA.
std::optional<Offer> next_newer(const Offer& offer, const Problem& problem, const Machine& machine) {
    bool passed = false;
    for (auto& other : offers_for(problem.wish_for(offer), machine)) {
        const bool solid = other.build != nullptr ? other.build->caution.empty() : other.is_solid();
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
    for (const Verdict& verdict : {judge_driver({.cuda = newest}, machine), judge_forward_compatibility(machine)}) {
        if (verdict.degraded()) notes.push_back(plan_note(verdict.id, "driver", verdict.reason));
    }
}

Message wheel_reason(const Offer& offer, const Selection& selection) {
    const catalog::Wheel& wheel = *offer.wheel;
    const Offer* torch = offer.on_torch_libraries ? selection.find("torch") : nullptr;
    if (wheel.distribution.empty()) return Message{"extensions.reason-unlisted"};
    if (wheel.is_by_others()) return {"extensions.reason-others", {{"builder", wheel.host->builder}}};
    if (offer.toolkits) return Message{"extensions.reason-on-toolkit"};
    if (torch == nullptr) return Message{"extensions.reason-fits"};
    return {wheel.host ? "extensions.reason-prebuilt" : "plan.reason-companion", {{"torch", torch->version}}};
}

// The extension whose wheel leaves torch no choice of release.
const Offer* tie_of(const Selection& selection) {
    return find_first(selection.offers,
                      [](const Offer& offer) { return offer.wheel != nullptr && offer.wheel->is_tied; });
}

void add_wheel_caveats(const Offer& offer, std::vector<Finding>& notes) {
    const Argument subject{"subject", offer.label()};
    if (offer.by_ptx)
        notes.push_back(plan_note(FindingId::untested, offer.family, {"compat.compiled-at-load", {subject}}));
    if (!offer.wheel->is_by_others()) return;
    notes.push_back(plan_warning(FindingId::untested, offer.family,
                                 {"extensions.by-others", {subject, {"builder", offer.wheel->host->builder}}}));
}

void add_build_caveats(const Offer& offer, const Machine& machine, std::vector<Finding>& notes) {
    const catalog::Build& build = *offer.build;
    const Argument subject{"subject", offer.label()};
    const auto warn = [&](Message message) {
        notes.push_back(plan_warning(FindingId::untested, offer.family, std::move(message)));
    };
    if (!offer.native) warn({"compat.compiled-at-load", {subject}});
    if (offer.follows_torch()) return;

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
            (other.follows_torch() || offer.follows_torch()) && problem.wish_for(other).versions.empty();
        const auto clash = other.family == offer.family || would_follow ? std::nullopt : clash_between(other, offer);
        if (clash) return clash->reason;
    }
    if (!offer.is_solid()) return caution_text(offer, machine);
    if (!offer.native) return Message{"compat.compiled-at-load", {{"subject", offer.label()}}};
    if (offer.build == nullptr || fully_supports(machine, offer.build->cuda)) return std::nullopt;
    const Version needed = catalog::required_driver(offer.build->cuda, machine.system.os).value_or(Version{});
    return Message{"plan.not-fully-supported", {{"subject", offer.label()}, {"needed", needed}}};
}

Message reason_for(const Offer& offer, const Problem& problem, const Selection& selection) {
    const Offer* torch = selection.find("torch");
    if (offer.follows_torch() && torch != nullptr) return {"plan.reason-companion", {{"torch", torch->version}}};
    const bool pinned = !problem.wish_for(offer).versions.pinned().empty();
    Message reason{pinned ? "plan.reason-asked" : "plan.reason-newest",
                   {{"capability", capability_texts(selection.machine)}}};
    if (!offer.native) reason = Message{"plan.reason-ptx"};
    if (offer.build == nullptr) reason = Message{offer.compiles ? "plan.reason-compiled" : "plan.reason-on-torch"};
    if (offer.compiles && compiles_on_use(offer, problem.wish_for(offer))) reason = Message{"extensions.reason-on-use"};
    if (offer.wheel != nullptr) reason = wheel_reason(offer, selection);
    if (const Offer* tie = &offer == torch ? tie_of(selection) : nullptr)
        return {"extensions.reason-tied", {{"subject", tie->label()}}};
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
                notes.push_back(plan_warning(verdict.id, "toolkit", verdict.reason));
        }
    }
    const Offer* torch = selection.find("torch");
    for (const auto& offer : selection.offers) {
        const bool said_of_torch = offer.follows_torch() && torch != nullptr && torch->caution() == offer.caution();
        if (!offer.is_solid() && !said_of_torch) {
            notes.push_back(plan_warning(FindingId::untested, offer.family, caution_text(offer, selection.machine)));
        }
        if (offer.build != nullptr) add_build_caveats(offer, selection.machine, notes);
        if (offer.wheel != nullptr) add_wheel_caveats(offer, notes);
    }
    const System& system = selection.machine.system;
    if (catalog::windows_limits(system) && std::ranges::any_of(selection.offers, &Offer::build)) {
        notes.push_back(
            plan_note(FindingId::untested, "system", {"plan.old-windows", {{"system", compat::system_label(system)}}}));
    }
    const auto gpus = selection.machine.capabilities();
    if (system.os == Os::wsl2 && !gpus.empty() && gpus.front().major < 6) {
        notes.push_back(plan_warning(FindingId::untested, "system", Message{"plan.wsl-before-pascal"}));
    }
    return notes;
}

std::vector<Finding> others_wheels_for(const Problem& problem, const Selection& selection) {
    const auto is_long_build = [&](const Offer& offer) {
        return offer.compiles &&
               catalog::extension_named(offer.family).compiling == catalog::Extension::Compiling::at_length;
    };
    if (problem.builders == Builders::anyone || std::ranges::none_of(selection.offers, is_long_build)) return {};
    Problem wider = problem;
    wider.machine = selection.machine;
    wider.builders = Builders::anyone;
    std::vector<Finding> notes;
    const Selection other = best_selection(wider).value_or(Selection{});
    for (const Offer& offer : other.offers) {
        if (offer.wheel == nullptr || !offer.wheel->is_by_others() || !is_long_build(*selection.find(offer.family)))
            continue;
        const catalog::WheelHost& host = *offer.wheel->host;
        const std::string_view fixed = before(before(host.address, "/releases/"), "{");
        const std::string_view site = fixed.ends_with("/cu") ? fixed.substr(0, fixed.size() - 2) : fixed;
        notes.push_back(plan_note(
            FindingId::usage, offer.family,
            {"extensions.others-offer", {{"subject", offer.label()}, {"builder", host.builder}, {"address", site}}}));
    }
    return notes;
}

Finding plan_note(FindingId id, std::string subject, Message message) {
    return {.id = id, .severity = Severity::note, .subject = std::move(subject), .message = std::move(message)};
}

Finding plan_warning(FindingId id, std::string subject, Message message) {
    return {.id = id, .severity = Severity::warning, .subject = std::move(subject), .message = std::move(message)};
}

}  // namespace cudafit::solve
