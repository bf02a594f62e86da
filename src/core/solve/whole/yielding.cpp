// What a trial gives up where the set does not resolve. A pin goes to the nearest release, then to any, then out.
#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/extensions.hpp"
#include "core/compat/machine.hpp"
#include "core/solve/nearest.hpp"
#include "core/solve/request/settling.hpp"
#include "core/solve/whole/trial.hpp"

namespace cudafit::solve {
namespace {

using Mention = Resolution::Mention;

const Wish* wish_named(const Trial& trial, const std::string& name) {
    for (const auto* wishes : {&trial.request.wishes, &trial.request.constraints}) {
        const auto is_it = [&](const Wish& wish) { return wish.name == name && wish.applies && wish.address.empty(); };
        if (const Wish* wish = find_first(*wishes, is_it)) return wish;
    }
    return nullptr;
}

// The oldest with which a release in the range has a wheel.
std::optional<Version> glibc_for(const Listing& listing, const python::VersionRange& range, Place place) {
    constexpr int newest_minor = 40;
    for (int minor = place.system.glibc.value_or(Version{2, newest_minor}).minor() + 1; minor <= newest_minor;
         ++minor) {
        place.system.glibc = Version{2, minor};
        if (!usable_releases(listing, range, place).empty()) return place.system.glibc;
    }
    return std::nullopt;
}

// Why no release in the range can be installed; nothing if one can.
std::optional<Concession> lack_of(const Trial& trial, const std::string& name, const python::VersionRange& range) {
    const Listing& listing = trial.listings->of(name);
    const Place place = trial.place_of(name);
    if (!usable_releases(listing, range, place).empty()) return std::nullopt;
    const std::vector<Argument> facts{{"text", name + range.text()},
                                      {"name", name},
                                      {"python", trial.python},
                                      {"system", compat::system_label(place.system)}};
    if (releases_within(listing, range).empty())
        return Concession{FindingId::python_package_missing,
                          {listing.empty() ? "whole.no-package" : "whole.no-release", facts}};
    if (const auto glibc = glibc_for(listing, range, place))
        return Concession{FindingId::glibc_too_old, {"whole.needs-glibc", {facts[0], {"glibc", *glibc}}}};
    if (!usable_releases(listing, range, {place.system, {}, place.wheels_only}).empty())
        return Concession{FindingId::wheel_platform_mismatch, {"whole.not-for-python", facts}, true};
    if (!usable_releases(listing, range, {place.system}).empty())
        return Concession{FindingId::source_only, {"whole.only-source", facts}};
    const System on_linux{.os = Os::linux, .architecture = "x86_64"};
    return Concession{FindingId::unsupported_on_this_os,
                      {"whole.not-for-system", facts},
                      false,
                      place.system.is_windows() && !usable_releases(listing, range, {on_linux}).empty()};
}

// "==4.10" most likely meant 4.10.0.84. Otherwise the next later release, else the last earlier one.
std::string nearest_release(const Trial& trial, const std::string& name, const python::VersionRange& range) {
    const auto usable = usable_releases(trial.listings->of(name), {}, trial.place_of(name));
    if (usable.empty()) return {};
    const auto within = releases_within(trial.listings->of(name), range);
    const std::string wanted = within.empty() ? range.floor().value_or(Version{}).text() : within.back()->version;
    const auto* later = find_first(usable, [&](const ListedRelease* release) {
        return std::is_gt(python::compare_releases(release->version, wanted));
    });
    if (later == nullptr) return usable.back()->version;
    // The last patch of that series mends its first.
    const Version series = Version::parse((*later)->version).value_or(Version{}).first(2);
    return filtered(usable,
                    [&](const ListedRelease* release) {
                        return release == *later ||
                               Version::parse(release->version).value_or(Version{}).starts_with(series);
                    })
        .back()
        ->version;
}

bool has_other_wishes(const Trial& trial, const std::string& name) {
    return std::ranges::any_of(trial.request.wishes, [&](const Wish& wish) { return wish.name != name; });
}

// A package that is to be compiled after all, that the system has under another name, or that a lost index may have.
bool make_do(Trial& trial, const Mention& mention) {
    const std::string& name = mention.requirement.name;
    const Wish* wish = wish_named(trial, name);
    const auto range = mention.requirement.versions.with(trial.asked_of(name).releases());
    const auto lack = lack_of(trial, name, range);
    if (!lack) return false;
    if (lack->id == FindingId::glibc_too_old && !trial.snapshot->host.system.glibc) {
        // uv knows no glibc between 2.28 and 2.31.
        trial.glibc = std::max(Version{2, 31},
                               glibc_for(trial.listings->of(name), range, trial.place_of(name)).value_or(Version{}));
        trial.warn(FindingId::glibc_too_old, name, lack->reason, Severity::note);
        return true;
    }
    if (trial.wheels_only.contains(name) && !releases_within(trial.listings->of(name), range).empty()) {
        const bool is_movable = trial.is_project() && wish != nullptr && !trial.asked_of(name).empty() &&
                                !nearest_release(trial, name, range).empty();
        const bool python_is_demanded = trial.request.python && !trial.is_project();
        const bool has_source =
            !usable_releases(trial.listings->of(name), range, {trial.system(), trial.python}).empty();
        if (has_source && (lack->by_python ? python_is_demanded : !is_movable)) {
            trial.wheels_only.erase(name);
            return trial.compiled.insert(name).second;
        }
    }
    const auto stand_in = catalog::stand_in_for(name, catalog::platform_of(trial.system()));
    if (!stand_in.value_or("").empty() && trial.excluded.insert(name).second) {
        if (wish == nullptr) trial.add_wish(name);
        return true;
    }
    return trial.lost_an_index && wish != nullptr && lack->id == FindingId::python_package_missing &&
           trial.unchecked.insert(name).second;
}

bool leave_on_cpu(Trial& trial, const std::string& name) {
    if (trial.brought.erase(name) == 0) return false;
    std::erase_if(trial.request.wishes, [&](const Wish& wish) { return wish.name == name; });
    trial.learnt.erase(name);
    return trial.on_cpu.insert(name).second;
}

bool move_pin_that_lacks_files(Trial& trial, const std::string& name) {
    const auto range = trial.asked_of(name);
    const Wish* wish = wish_named(trial, name);
    auto lack = wish == nullptr || trial.brought.contains(name) ? std::nullopt : lack_of(trial, name, range.releases());
    if (!lack) return false;
    // A project's Pythons are tried in the order of how many pins have wheels, so no later one has more.
    if (trial.is_project()) lack->by_python = false;
    const std::string nearest = nearest_release(trial, name, range);
    if (nearest.empty() && !has_other_wishes(trial, name)) return false;
    const std::string versions = wish->family.empty() ? "==" + nearest : "";
    move_wish(trial, name, nearest.empty() ? std::nullopt : std::optional(versions), *lack);
    return true;
}

// What has moved once moves again, and a dependency before the package that asks for it. GPU packages stay longest.
const Mention* pin_to_free(const Trial& trial, const std::vector<Mention>& mentions) {
    const Mention* best = nullptr;
    std::tuple<bool, bool, bool> best_rank;
    for (const Mention& mention : mentions) {
        const std::string& name = mention.requirement.name;
        const Wish* wish = wish_named(trial, name);
        if (wish == nullptr || trial.asked_of(name).empty()) continue;
        const std::tuple rank(trial.concessions.contains(name), wish->family.empty(), mention.as_dependency);
        if (best == nullptr || rank > best_rank) std::tie(best, best_rank) = std::pair(&mention, rank);
    }
    return best;
}

// Whether the builds of it that fit the card are all for other Pythons.
bool has_builds_for_other_python(const Trial& trial, const python::Requirement& requirement) {
    const auto wish = parse_wish(requirement.text());
    if (!wish || wish->family.empty()) return false;
    const Request alone{.wishes = {*wish}, .is_resolved = true};
    return !table_plan(trial, alone) && find_plan(*trial.snapshot, alone);
}

Concession cause_of(Trial& trial, const Resolution& resolution) {
    for (const Mention& mention : resolution.mentions) {
        const auto& [name, versions] = std::tie(mention.requirement.name, mention.requirement.versions);
        if (!mention.as_dependency && wish_named(trial, name) == nullptr) continue;
        const auto lack = lack_of(trial, name, (mention.as_dependency ? versions : trial.asked_of(name)).releases());
        if (lack && lack->by_python && wish_named(trial, name) == nullptr)
            trial.python_bound.push_back(mention.requirement);
        if (lack) return *lack;
    }
    const auto is_for_other_python = [&](const Mention& mention) {
        return mention.as_dependency && has_builds_for_other_python(trial, mention.requirement);
    };
    return {FindingId::python_package_conflict,
            {"whole.conflict", {{"words", resolution.conflict}}},
            contains(resolution.conflict, "Python") || std::ranges::any_of(resolution.mentions, is_for_other_python)};
}

}  // namespace

void move_wish(Trial& trial, const std::string& name, const std::optional<std::string>& versions, Concession why) {
    const auto is_it = [&](const Wish& wish) { return wish.name == name && wish.address.empty(); };
    why.asked = trial.asked_of(name).text();
    std::erase_if(trial.request.constraints, is_it);
    if (!versions) std::erase_if(trial.request.wishes, is_it);
    for (Wish& wish : trial.request.wishes) {
        if (is_it(wish) && wish.applies) wish = with_versions(wish, versions.value_or(""));
    }
    trial.learnt.clear();
    trial.concessions.try_emplace(name, std::move(why));
}

std::optional<Resolution> foreseen_conflict(const Trial& trial, const Question& question) {
    if (!question.wanted.pip_options.empty()) return std::nullopt;
    for (const Wish& wish : trial.request.wishes) {
        if (!wish.family.empty() || !wish.address.empty() || !wish.applies || wish.versions.empty() ||
            find_by(question.wanted.packages, &PlannedPackage::name, wish.name) == nullptr ||
            find_by(trial.request.overrides, &Wish::name, wish.name) != nullptr || trial.excluded.contains(wish.name))
            continue;
        if (!trial.listings->of(wish.name).empty() && lack_of(trial, wish.name, wish.versions))
            return Resolution{.conflict = wish.text, .mentions = {{{.name = wish.name, .versions = wish.versions}}}};
    }
    return std::nullopt;
}

bool give_way_to_tables(Trial& trial) {
    Request request = trial.request;
    request.python = trial.python;
    auto relaxed = nearest_request(*trial.snapshot, request);
    if (!relaxed || relaxed->request.python != trial.python) return false;
    if (relaxed->other_machine) {
        const Message reason{"whole.no-builds-here", {{"system", compat::system_label(trial.system())}}};
        trial.failure = {FindingId::unsupported_on_this_os, reason, false, trial.system().is_windows()};
        return false;
    }
    for (const Wish& wish : for_target(*trial.snapshot, request).wishes) {
        const Wish* kept = find_by(relaxed->request.wishes, &Wish::family, wish.family);
        if (wish.family.empty() || (kept != nullptr && kept->versions.pinned().empty()) ||
            (kept != nullptr && wish.versions.releases().allows(kept->versions.pinned())))
            continue;
        trial.concessions.try_emplace(
            wish.name, Concession{.reason = Message{"plan.moved-for-machine"}, .asked = wish.versions.text()});
        if (kept == nullptr) trial.excluded.insert(wish.name);
    }
    relaxed->request.python = trial.request.python;
    trial.request = std::move(relaxed->request);
    trial.learnt.clear();
    return true;
}

bool give_way(Trial& trial, const Resolution& resolution, Moves moves) {
    const auto& mentions = resolution.mentions;
    const auto for_any = [&](const auto& step) {
        return std::ranges::any_of(mentions, [&](const Mention& mention) { return step(mention.requirement.name); });
    };
    const Concession cause = cause_of(trial, resolution);
    if (std::ranges::any_of(mentions, [&](const Mention& mention) { return make_do(trial, mention); })) return true;
    trial.failure = cause;
    if (moves == Moves::refused) return false;
    if (for_any([&](const std::string& name) { return !name.starts_with("torch") && leave_on_cpu(trial, name); }) ||
        for_any([&](const std::string& name) { return move_pin_that_lacks_files(trial, name); }))
        return true;
    if (cause.by_windows) return false;
    if (const Mention* pin = pin_to_free(trial, mentions)) {
        move_wish(trial, pin->requirement.name, "", cause);
        return true;
    }
    // With every pin gone, what wheels alone cannot give is compiled.
    if (for_any([&](const std::string& name) {
            return trial.wheels_only.erase(name) > 0 && trial.compiled.insert(name).second;
        }))
        return true;
    return for_any([&](const std::string& name) {
        const Wish* wish = wish_named(trial, name);
        if (wish == nullptr || !wish->family.empty() || !trial.is_project() || !has_other_wishes(trial, name))
            return false;
        move_wish(trial, name, std::nullopt, cause);
        return true;
    });
}

}  // namespace cudafit::solve
