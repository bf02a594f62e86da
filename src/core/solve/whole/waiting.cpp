// Releases from after a trial's date, let in one package at a time and no later than they must be.
#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/solve/whole/trial.hpp"

namespace cudafit::solve {
namespace {

// Newer releases of these break old code, and a build takes a wide range of them.
bool keeps_its_time(const std::string& name) { return is_among(name, split_words("numpy pillow protobuf setuptools")); }

}  // namespace

bool wait_for(Trial& trial, const python::Requirement& requirement) {
    const std::string& name = requirement.name;
    const std::string cut_off = trial.cut_off(name);
    if (cut_off == any_date) return false;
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

Result<bool> wait_for_builds(Trial& trial, Question question) {
    std::string date;
    std::erase_if(question.wanted.packages, [&](const PlannedPackage& package) {
        const auto* planned = find_by(trial.plan.packages, &PlannedPackage::name, package.name);
        if (trial.date.empty() || planned == nullptr || planned->kind != PlannedPackage::Kind::wheel) return true;
        const ListedRelease* release = listed_release(trial.listings->of(package.name), planned->version);
        if (release == nullptr || release->date <= trial.date) return true;
        date = std::max(date, months_after(release->date, 1));
        return false;
    });
    if (date.empty()) return false;
    question = {.system = question.system,
                .python = question.python,
                .wanted = question.wanted,
                .excluded = question.excluded,
                .as_of = date,
                .later = question.later};
    std::erase_if(question.later, [&](const auto& entry) { return entry.second != any_date; });
    return trial.resolver->resolve(question).map([&](const Resolution& own) {
        const auto later_before = trial.later;
        for (const ResolvedRelease& release : own.releases) {
            if (!keeps_its_time(release.name)) trial.later[release.name] = std::max(trial.cut_off(release.name), date);
        }
        return trial.later != later_before;
    });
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
