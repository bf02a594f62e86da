#include "core/solve/compose/compose.hpp"

#include "core/base/strings.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/solve/compose/indexes.hpp"
#include "core/solve/compose/package_steps.hpp"
#include "core/solve/compose/system_steps.hpp"
#include "core/solve/request/unknowns.hpp"
#include "core/solve/search/jetson.hpp"
#include "core/solve/search/toolkit_choice.hpp"

namespace cudafit::solve {
namespace {

// The newest Python that nearly every other package has wheels for.
constexpr std::size_t usual_python_minor = 13;

Version preferred_python(const PythonSet& pythons, const std::optional<Version>& present) {
    if (present && (pythons & pythons_between(*present, *present)).any()) return present->first(2);
    std::size_t best = 0;
    for (std::size_t minor = 0; minor < pythons.size(); ++minor) {
        if (pythons[minor] && (minor <= usual_python_minor || best == 0)) best = minor;
    }
    return {3, static_cast<int>(best)};
}

Message python_reason(const Snapshot& snapshot, const Request& request, const Plan& plan) {
    const PythonEnvironment* environment = snapshot.main_environment();
    if (request.python) return Message{"plan.python-asked"};
    if (!plan.new_environment) return Message{"plan.python-kept"};
    if (environment == nullptr || !environment->version) return Message{"plan.python-chosen"};
    if (environment->bits == 32 || environment->free_threaded) return Message{"plan.python-unusable"};
    if (environment->version->first(2) == plan.python) return Message{"plan.python-managed"};
    return {"plan.python-changed", {{"present", environment->version->first(2)}}};
}

void choose_environment(const Snapshot& snapshot, const Request& request, const Selection& selection, Plan& plan) {
    const auto present = present_python(snapshot);
    plan.python = preferred_python(selection.pythons, present);
    const PythonEnvironment* environment = snapshot.main_environment();
    if (present) {
        plan.new_environment = present->first(2) != plan.python || environment->externally_managed;
    } else {
        // Of a machine that was only described, a Python that was named is taken to be there.
        plan.new_environment = !request.python || snapshot.complete || (environment != nullptr && environment->version);
    }
    const bool conda_wanted = request.installer == Installer::conda &&
                              (environment == nullptr || environment->kind != PythonEnvironment::Kind::conda);
    plan.python_reason = python_reason(snapshot, request, plan);
    plan.new_environment |= conda_wanted;
    if (plan.new_environment) {
        place_new_environment(plan, snapshot.host.system, installer_for(snapshot, plan, request.installer));
        return;
    }
    plan.environment = environment == nullptr ? "" : environment->prefix;
    plan.interpreter = environment == nullptr || environment->interpreter.empty() ? "python" : environment->interpreter;
}

PlannedTool driver_of(const Snapshot& snapshot, const Selection& selection) {
    const Machine& machine = selection.machine;
    Version cuda = selection.toolkit.value_or(Version{});
    for (const auto& offer : selection.offers) {
        if (offer.build != nullptr) cuda = std::max(cuda, offer.build->cuda);
    }
    const auto enough = fully_supports(machine, cuda) ? catalog::required_driver : catalog::lowest_driver;
    const Version needed = std::max({enough(cuda, machine.system.os).value_or(Version{}),
                                     Version{first_driver_branch(machine)}, cudnn_driver_of(selection)});
    const Machine present = machine_of(snapshot);
    if (jetpack_of(machine)) {
        return {
            .version = (present.driver && !snapshot.host.driver.assumed ? present : machine).driver.value_or(needed),
            .reason = Message{"plan.driver-of-jetpack"}};
    }
    const bool missing = !present.driver && (snapshot.complete || snapshot.host.driver.state == Driver::State::absent);
    if (missing) return {.version = needed, .install = true, .reason = Message{"plan.driver-missing"}};
    if (!present.driver || snapshot.host.driver.assumed) {
        return {.version = machine.driver.value_or(needed),
                .reason = {"plan.driver-assumed", {{"needed", needed}}},
                .assumed_at_least = needed};
    }
    if (present.driver == machine.driver) return {.version = *machine.driver, .reason = Message{"plan.driver-kept"}};
    const Verdict branch = judge_branch(present);
    return {
        .version = needed,
        .install = true,
        .reason = branch.refused() ? branch.reason : Message{"plan.driver-changed", {{"present", *present.driver}}}};
}

PlannedTool toolkit_of(const Selection& selection) {
    const Machine& machine = selection.machine;
    const Version& cuda = *selection.toolkit;
    for (const auto& toolkit : machine.toolkits) {
        if (toolkit.version->starts_with(cuda)) {
            return {.version = cuda, .location = toolkit.root, .reason = Message{"plan.tool-kept"}};
        }
    }
    std::vector<std::string> users;
    for (const auto& offer : selection.offers) {
        if (offer.toolkits && (offer.build != nullptr || offer.project)) users.push_back(offer.label());
    }
    Message reason{"plan.toolkit-for", {{"users", users}}};
    const auto suitable = suitable_toolkits(machine);
    if (users.empty()) {
        reason = {suitable.front() == cuda ? "plan.toolkit-newest" : "plan.toolkit-asked",
                  {{"capability", capability_texts(machine)}}};
    }
    return {.version = cuda, .install = true, .location = toolkit_installer(machine.system, cuda), .reason = reason};
}

PlannedTool cudnn_of(const Selection& selection) {
    for (const auto& cudnn : selection.machine.cudnns) {
        if (cudnn.library_version == selection.cudnn &&
            cudnn.cuda_major.value_or(selection.toolkit->major()) == selection.toolkit->major()) {
            return {.version = *selection.cudnn, .location = cudnn.library, .reason = Message{"plan.tool-kept"}};
        }
    }
    return {.version = *selection.cudnn, .install = true, .reason = {"plan.cudnn-for", {{"cuda", *selection.toolkit}}}};
}

// torchvision or torchaudio that is already installed must move with torch, asked for or not.
void take_companions_along(const PythonEnvironment& environment, Problem& problem, Selection& selection) {
    for (const std::string family : {"torchvision", "torchaudio", "xformers"}) {
        const Offer* torch = selection.find("torch");
        if (torch == nullptr || environment.find(family) == nullptr || selection.find(family) != nullptr) continue;
        const Wish wish{.text = family, .name = family, .family = family};
        for (auto& offer : fitting_offers(wish, selection.machine)) {
            if (clash_between(*torch, offer) || (offer.project && !offer.caution().empty())) continue;
            problem.wishes.push_back(wish);
            selection.offers.push_back(std::move(offer));
            break;
        }
    }
}

void add_system_stages(const Snapshot& snapshot, const Selection& selection, Plan& plan) {
    const System& system = snapshot.host.system;
    if (plan.driver && plan.driver->install) plan.stages.push_back(driver_stage(snapshot, plan.driver->version));
    if (!plan.toolkit) return;
    const Version& cuda = plan.toolkit->version;
    if (plan.compiler && plan.compiler->install) plan.stages.push_back(compiler_stage(system, *plan.compiler, cuda));
    if (plan.toolkit->install) plan.stages.push_back(toolkit_stage(system, cuda));
    const std::string root = plan.toolkit->install ? "" : plan.toolkit->location;
    if (plan.cudnn && plan.cudnn->install) plan.stages.push_back(cudnn_stage(system, plan.cudnn->version, cuda, root));
    const Toolkit* selected = snapshot.selected_toolkit();
    const bool in_use =
        selected != nullptr && selected->root == plan.toolkit->location && !(plan.cudnn && plan.cudnn->install);
    const bool wheels_load_it = std::ranges::any_of(
        selection.offers, [](const Offer& offer) { return offer.build != nullptr && offer.toolkits; });
    if (!in_use) plan.stages.push_back(selection_stage({cuda, root, wheels_load_it && !system.is_windows()}));
}

}  // namespace

std::optional<Version> present_python(const Snapshot& snapshot) {
    const PythonEnvironment* environment = snapshot.main_environment();
    if (environment == nullptr || environment->bits == 32 || environment->free_threaded) return std::nullopt;
    return environment->version;
}

Plan compose_plan(const Snapshot& snapshot, const Request& request, Problem problem, Selection selection,
                  const std::vector<Wish>& newer_than_tables) {
    Plan plan{.pypi_mirror = request.index.empty() ? pypi_address(request.mirror) : request.index,
              .pip_options = request.pip_options,
              .address_variables = request.variables};
    if (!selection.offers.empty()) plan.driver = driver_of(snapshot, selection);
    if (selection.toolkit) plan.toolkit = toolkit_of(selection);
    if (selection.cudnn) plan.cudnn = cudnn_of(selection);
    if (std::ranges::any_of(selection.offers, &Offer::compiles))
        plan.compiler = choose_compiler(snapshot, *selection.toolkit);
    add_system_stages(snapshot, selection, plan);

    const auto is_toolkit = [](const Wish& wish) { return wish.family == "cuda" || wish.family == "cudnn"; };
    if (std::ranges::all_of(request.wishes, is_toolkit)) return plan;
    choose_environment(snapshot, request, selection, plan);
    selection.machine.python = plan.python;
    const PythonEnvironment* kept = plan.new_environment ? nullptr : snapshot.main_environment();
    if (kept != nullptr) take_companions_along(*kept, problem, selection);
    const std::string host = host_compiler_to_name(snapshot, selection.toolkit.value_or(Version{}), plan.compiler);
    plan.packages = packages_of(request, problem, selection, plan, host);
    restore_newer_wishes(newer_than_tables, plan.packages);
    if (kept != nullptr) plan.removals = removals_from(*kept, plan.packages);

    for (auto& stage : package_stages(snapshot, plan, installer_for(snapshot, plan, request.installer))) {
        plan.stages.push_back(std::move(stage));
    }
    return plan;
}

}  // namespace cudafit::solve
