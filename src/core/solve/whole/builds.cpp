// Which releases of the GPU packages a trial takes. The tables say which fit the card, the resolver which fit the rest.
#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/extensions.hpp"
#include "core/solve/request/settling.hpp"
#include "core/solve/whole/trial.hpp"

namespace cudafit::solve {
namespace {

bool is_chosen_build(const PlannedPackage& package) {
    return package.kind != PlannedPackage::Kind::manual && (!package.version.empty() || package.cuda) &&
           !package.given_wheel && source_address(package.requirement).empty() &&
           !catalog::family_of(package.name).empty();
}

bool is_older_release(const std::string& one, const std::string& other) {
    return std::is_lt(python::compare_releases(one, other));
}

// What the person would have to do besides waiting for downloads.
std::size_t burden_of(const Plan& plan, const std::string& name) {
    // A framework of the project's time is worth a toolkit.
    const bool needs_toolkit = plan.toolkit && catalog::framework_of(name).empty();
    const auto compiled = std::ranges::count(plan.packages, PlannedPackage::Kind::compiled, &PlannedPackage::kind);
    return static_cast<std::size_t>(compiled) + (plan.driver && plan.driver->install ? 1 : 0) + (needs_toolkit ? 1 : 0);
}

// Oldest first. For a package that the tables know by ranges of releases, all up to the one that they chose.
std::vector<std::string> fitting_releases(const Trial& trial, const PlannedPackage& package) {
    const std::string family = catalog::family_of(package.name);
    std::vector<std::string> versions;
    if (catalog::builds_of(family, catalog::platform_of(trial.system())).empty()) {
        for (const auto* release : releases_within(trial.listings->of(package.name), trial.asked_of(package.name)))
            versions.push_back(release->version);
        return versions;
    }
    Request request = trial.request;
    request.python = trial.python;
    append(request.constraints, trial.limits);
    Problem problem = problem_for(*trial.snapshot, for_target(*trial.snapshot, request));
    if (!problem.machine.driver || (trial.plan.driver && trial.plan.driver->install))
        problem.machine = with_newest_driver(std::move(problem.machine));
    const Wish* wish = find_by(problem.wishes, &Wish::family, family);
    const auto offers = fitting_offers(wish == nullptr ? Wish::for_any(family) : *wish, problem.machine);
    for (const Offer& offer : offers) {
        const bool as_good = offer.is_solid() == offers.front().is_solid() && offer.native == offers.front().native;
        if (as_good && !offer.version.empty()) add_once(versions, offer.version);
    }
    std::ranges::sort(versions, is_older_release);
    return versions;
}

// Of those that the index has, the newest of the trial's date, then earlier ones, and only then the nearest that came
// later.
std::vector<std::string> releases_by_date(const Trial& trial, const PlannedPackage& package) {
    const Listing& listing = trial.listings->of(package.name);
    const auto is_in_time = [&](const std::string& version) {
        const ListedRelease* release = listed_release(listing, version);
        return release != nullptr && (trial.date.empty() || release->date <= trial.date);
    };
    if (listing.empty() || is_in_time(package.version)) return {};
    const std::string place = trial.date.empty() ? own_place(package) : "";
    if (!place.empty() && trial.resolver->reach(place) == Resolver::Reach::there) return {};
    auto versions = fitting_releases(trial, package);
    std::erase_if(versions, [&](const std::string& version) {
        const ListedRelease* release = listed_release(listing, version);
        return release == nullptr || release->yanked;
    });
    std::reverse(versions.begin(), std::stable_partition(versions.begin(), versions.end(), is_in_time));
    return versions;
}

void pin_to_first_that_fits(Trial& trial, const std::string& name, const std::vector<std::string>& versions) {
    for (const std::string& version : versions) {
        Request request = trial.pinned;
        if (auto pin = parse_wish(std::string(name).append("==").append(version))) request.wishes.push_back(*pin);
        auto plan = table_plan(trial, request);
        if (!plan || (burden_of(*plan, name) > burden_of(trial.plan, name) && !trial.learnt.contains(name))) continue;
        trial.pinned = std::move(request);
        trial.plan = std::move(*plan);
        return;
    }
}

std::string range_over(const std::vector<std::string>& fitting, const Listing& listing) {
    std::string range = ">=" + fitting.front() + ",<=" + fitting.back();
    for (const ListedRelease& release : listing) {
        const bool between =
            is_older_release(fitting.front(), release.version) && is_older_release(release.version, fitting.back());
        if (between && !is_among(release.version, fitting)) range += ",!=" + release.version;
    }
    return range;
}

}  // namespace

std::optional<Plan> table_plan(const Trial& trial, Request request) {
    request.python_used = trial.python;
    request.pythons = python::VersionRange::series(trial.python);
    auto plan = plan_if_any(*trial.snapshot, request);
    return plan && plan->python.value_or(trial.python) == trial.python ? plan : std::nullopt;
}

bool choose_builds(Trial& trial) {
    trial.pinned = trial.request;
    append(trial.pinned.constraints, trial.limits);
    auto plan = table_plan(trial, trial.pinned);
    if (!plan) {
        trial.failure = {FindingId::no_plan, {"whole.no-builds", {{"python", trial.python}}}, true};
        return false;
    }
    trial.plan = std::move(*plan);
    const auto names = mapped(filtered(trial.plan.packages, is_chosen_build), &PlannedPackage::name);
    trial.listings->fetch(names);
    for (const std::string& name : names) {
        if (const auto learnt = trial.learnt.find(name); learnt != trial.learnt.end())
            pin_to_first_that_fits(trial, name, {learnt->second});
    }
    for (const std::string& name : names) {
        const PlannedPackage* package = find_by(trial.plan.packages, &PlannedPackage::name, name);
        if (package != nullptr && trial.asked_of(name).pinned().empty() && !trial.learnt.contains(name))
            pin_to_first_that_fits(trial, name, releases_by_date(trial, *package));
    }
    return true;
}

std::optional<Question> loosened(const Trial& trial, Question question, const Resolution& resolution) {
    const auto is_open = [&](const std::string& name) {
        const PlannedPackage* planned = find_by(trial.plan.packages, &PlannedPackage::name, name);
        return planned != nullptr && is_chosen_build(*planned) && trial.asked_of(name).pinned().empty();
    };
    const auto names_one = [&](const auto& mention) { return is_open(mention.requirement.name); };
    if (std::ranges::none_of(resolution.mentions, names_one)) return std::nullopt;
    for (PlannedPackage& package : question.wanted.packages) {
        if (!is_open(package.name)) continue;
        const auto fitting =
            fitting_releases(trial, *find_by(trial.plan.packages, &PlannedPackage::name, package.name));
        if (fitting.empty()) continue;
        const std::string extras = parse_wish(package.requirement).value_or(Wish{}).extras;
        package = {.name = package.name,
                   .requirement = package.name + extras + range_over(fitting, trial.listings->of(package.name))};
    }
    // The limit on NumPy went with the build that is now open.
    std::erase_if(question.wanted.packages, [&](const PlannedPackage& package) {
        return package.name == "numpy" && trial.asked_of("numpy").empty();
    });
    return question;
}

bool learn_builds(Trial& trial, const std::vector<ResolvedRelease>& releases) {
    const auto before_now = trial.learnt;
    for (const PlannedPackage& package : filtered(trial.plan.packages, is_chosen_build)) {
        if (const auto* release = find_by(releases, &ResolvedRelease::name, package.name))
            trial.learnt[package.name] = release->version;
    }
    return trial.learnt != before_now;
}

}  // namespace cudafit::solve
