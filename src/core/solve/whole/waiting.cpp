// Releases from after a trial's date, let in one package at a time and no later than they must be.
#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/compat/stack.hpp"
#include "core/solve/whole/trial.hpp"

namespace cudafit::solve {
namespace {

// A GPU package chooses these for itself, a dozen at a time.
bool goes_with_a_build(const std::string& name) { return compat::is_nvidia_wheel(name) || name.starts_with("cuda-"); }

bool is_dated(const Listing& listing) { return !listing.empty() && !listing.back().date.empty(); }

}  // namespace

bool wait_for(Trial& trial, const python::Requirement& requirement) {
    const std::string& name = requirement.name;
    const std::string cut_off = trial.cut_off(name);
    if (cut_off == any_date || goes_with_a_build(name)) return false;
    const Listing& listing = trial.listings->of(name);
    const Place place = trial.place_of(name);
    std::string first = is_dated(listing) ? "" : any_date;
    for (const auto* release :
         usable_releases(listing, requirement.versions.with(trial.asked_of(name).releases()), place)) {
        const std::string since = usable_since(*release, place).value_or("");
        if (since <= cut_off) return false;
        if (first.empty() || since < first) first = since;
    }
    // Its wheels are uploaded over some days.
    if (!first.empty()) trial.later[name] = first == any_date ? first : months_after(first, 1);
    return !first.empty();
}

Result<bool> wait_longer(Trial& trial, const Question& question, const Resolution& resolution) {
    if (trial.date.empty()) return false;
    Question undated = question;
    undated.as_of.clear();
    undated.later.clear();
    const auto today = trial.resolver->resolve(undated);
    if (!today) return fail(today.error());

    const auto later_before = trial.later;
    const auto names = mapped(resolution.mentions, [](const auto& mention) { return mention.requirement.name; });
    for (const std::string& name : filtered(names, goes_with_a_build)) trial.later[name] = any_date;
    if (trial.later != later_before) {
        for (const ResolvedRelease& release : today->releases) {
            if (goes_with_a_build(release.name)) trial.later[release.name] = any_date;
        }
        return true;
    }
    for (const ResolvedRelease& release : today->releases) {
        if (!is_among(release.name, names)) continue;
        const ListedRelease* listed = listed_release(trial.listings->of(release.name), release.version);
        const std::string cut_off = trial.cut_off(release.name);
        const auto since = listed == nullptr ? std::nullopt : usable_since(*listed, trial.place_of(release.name));
        if (since.value_or(any_date) > cut_off)
            trial.later[release.name] = since ? months_after(cut_off, 12) : any_date;
    }
    return trial.later != later_before;
}

}  // namespace cudafit::solve
