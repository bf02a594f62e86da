// Which environment `setup` fills.
#include <re2/re2.h>

#include "app/planning.hpp"
#include "app/setup/setup.hpp"
#include "apply/bundle/bundle.hpp"
#include "core/base/display.hpp"
#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "sources/python/python.hpp"
#include "system/files.hpp"

namespace cudafit::app {
namespace {

// "pytorch-gpu": guides have people call their own "pytorch".
std::string usual_name(const std::string& package) {
    const std::string name = package.starts_with("torch") ? "pytorch" : package;
    if (!RE2::FullMatch(name, R"([a-z0-9][\w.-]*)")) return "python-gpu";
    return name.ends_with("-gpu") ? name : name + "-gpu";
}

// Each project gets an environment of its own, since their pins differ.
std::string subject_of(const solve::Request& request) {
    const std::string project = python::normal_package_name(replace_all(request.project_name, " ", "-"));
    return RE2::FullMatch(project, "[a-z0-9][a-z0-9-]*") ? project : request.wishes.front().name;
}

// VS Code and PyCharm both offer what they find there.
std::string venvs_folder(const sources::Machine& machine) { return join_path(machine.home(), ".virtualenvs"); }

// The folders to try, in order: the one that was named, or the usual name and its numbered successors.
Result<std::vector<std::string>> places_for(const std::string& name, const std::string& package,
                                            const std::string& parent) {
    if (file_name(name) != name || contains(name, "\\")) return std::vector{absolute_path(name)};
    if (lower(name) == "base" || lower(name) == "root") return fail("setup.never-base");
    if (name.starts_with('.') || name.starts_with('-') || name.find_first_of(" \t\"*:<>?|#") != std::string::npos ||
        printable(name) != name)
        return fail("setup.bad-name", {{"name", name}});
    if (!is_absolute_path(parent)) return fail("setup.no-home");
    if (!name.empty()) return std::vector{join_path(parent, name)};
    constexpr int most_names = 20;
    std::vector<std::string> places{join_path(parent, usual_name(package))};
    for (int number = 2; number <= most_names; ++number)
        places.push_back(places.front() + "-" + std::to_string(number));
    return places;
}

bool is_free(const std::string& folder) { return !is_file(folder) && entries_of(folder).empty(); }

bool is_ours(const std::string& folder) { return is_file(join_path(folder, apply::setup_mark_name)); }

// A dry run asks no index.
Result<PlannedSetup> plan_on(Snapshot snapshot, const solve::Request& request, const Context& context,
                             const SetupOptions& options) {
    return (context.dry_run ? solve::solve(snapshot, request) : plan_whole(context, options.change, snapshot, request))
        .map([&](solve::Outcome outcome) {
            return PlannedSetup{std::move(snapshot), std::move(outcome)};
        });
}

Result<PlannedSetup> plan_for_existing(const Context& context, const SetupOptions& options, solve::Request request,
                                       const std::string& environment) {
    auto snapshot = context.probe({sources::Scope::Hardware::listed, sources::Scope::Python::packages, environment});
    if (!snapshot) return fail(snapshot.error());
    if (snapshot->main_environment()->conda_base) return fail("setup.never-base");
    if (request.installer == solve::Installer::conda) request.installer = solve::Installer::automatic;
    if (!request.files_read.empty()) request.python_used = snapshot->main_environment()->version;
    return plan_on(std::move(*snapshot), request, context, options);
}

bool stays_there(const Result<PlannedSetup>& planned) {
    return planned && planned->outcome.plan && !planned->outcome.plan->new_environment;
}

}  // namespace

Result<PlannedSetup> plan_setup(const Context& context, const SetupOptions& options) {
    solve::Request request = options.request;
    if (!options.change.environment.empty()) {
        // Where it will not do, its Python still serves the new one.
        auto planned = plan_for_existing(context, options, request, options.change.environment);
        if (!planned || !planned->outcome.plan || stays_there(planned)) return planned;
    }
    auto snapshot = context.probe({sources::Scope::Hardware::listed, sources::Scope::Python::packages});
    if (!snapshot) return fail(snapshot.error());
    const auto& conda = snapshot->software.conda;
    if (request.installer == solve::Installer::conda && !conda) return fail("setup.no-conda");
    if (request.installer == solve::Installer::automatic)
        request.installer = conda ? solve::Installer::conda : solve::Installer::pip;
    const std::string parent =
        request.installer == solve::Installer::conda ? conda->environments : venvs_folder(context.machine);
    const auto places = places_for(options.name, subject_of(request), parent);
    if (!places) return fail(places.error());
    for (const std::string& folder : *places) {
        if (is_free(folder)) {
            request.new_environment = folder;
            return plan_on(std::move(*snapshot), request, context, options);
        }
        if (options.name.empty() && !is_ours(folder)) continue;
        auto planned = plan_for_existing(context, options, request, folder);
        if (stays_there(planned) || (!options.name.empty() && (!planned || !planned->outcome.plan))) return planned;
    }
    return fail("setup.name-taken", {{"folder", places->front()}});
}

Result<std::string> place_for_bundle(const Context& context, const SetupOptions& options) {
    if (!options.change.environment.empty()) {
        const auto named = sources::named_environment(options.change.environment, context.machine);
        if (named && named->conda_base) return fail("setup.never-base");
        return options.change.environment;
    }
    const auto bundle = apply::read_bundle(options.bundle);
    if (!bundle) return fail(bundle.error());
    const Plan& plan = bundle->plan;
    const auto places = places_for(options.name, plan.packages.empty() ? "" : plan.packages.front().name,
                                   venvs_folder(context.machine));
    if (!places) return fail(places.error());
    for (const std::string& folder : *places) {
        const auto present = sources::read_environment(folder, context.machine);
        const bool suits = present && apply::takes_wheels_of(*present, plan.python.value_or(Version{}));
        if (is_free(folder) || !options.name.empty() || (is_ours(folder) && suits)) return folder;
    }
    return fail("setup.name-taken", {{"folder", places->front()}});
}

}  // namespace cudafit::app
