#include "core/fix/managers/managers.hpp"

#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/fix/managers/conversions.hpp"

namespace cudafit::fix {
namespace {

// uv for what uv made and for what has no pip, if the machine has it.
void choose_pip_or_uv(Destination& destination, const PythonEnvironment& environment) {
    if (destination.tool == Destination::Tool::conda) return;
    const ManagerProgram& uv = environment.management.uv;
    const bool suits_uv = environment.kind == PythonEnvironment::Kind::uv || !environment.has_pip;
    const bool by_uv = suits_uv && !uv.path.empty() && !(environment.version && environment.version < Version{3, 8});
    destination.tool = by_uv ? Destination::Tool::uv : Destination::Tool::pip;
    destination.program = by_uv ? uv.command : "";
    destination.lacks_pip = !by_uv && !environment.has_pip;
}

bool changes_toolkit(const Action& action) {
    return std::holds_alternative<InstallToolkit>(action) || std::holds_alternative<InstallCudnn>(action) ||
           std::holds_alternative<SelectToolkit>(action);
}

void drop_toolkit_changes(Fix& fix) {
    std::erase_if(fix.actions, changes_toolkit);
    if (fix.scope == Fix::Scope::toolkit) fix.scope = Fix::Scope::package;
}

Fix with_packages_managed(const Snapshot& snapshot, const std::string& prefix, Fix fix) {
    const PythonEnvironment* environment =
        prefix.empty() ? snapshot.main_environment()
                       : find_by(snapshot.software.environments, &PythonEnvironment::prefix, prefix);
    if (environment == nullptr || !environment->management.known || std::ranges::none_of(fix.actions, destination_of) ||
        !actions_of<CreateEnvironment>(fix.actions).empty())
        return fix;
    for (Action& action : fix.actions) {
        if (auto* removal = std::get_if<RemovePackages>(&action)) choose_pip_or_uv(removal->environment, *environment);
        if (auto* install = std::get_if<InstallPackages>(&action)) choose_pip_or_uv(install->environment, *environment);
    }
    const Management& management = environment->management;
    const bool by_pixi = management.project && management.project->files.tool == ProjectFiles::Tool::pixi;
    if (by_pixi || !management.conda.command.empty()) hand_to_conda(fix, *environment, snapshot.host);
    if (management.project) hand_to_project(fix, *environment, snapshot.host.system);
    return fix;
}

// conda's CUDA builds bring their libraries along.
bool takes_cuda_from_conda(const Fix& fix) {
    std::vector<InstallPackages> installations = actions_of<InstallPackages>(fix.actions);
    for (const auto& edit : actions_of<EditProject>(fix.actions)) append(installations, edit.installations);
    return std::ranges::any_of(installations, [](const InstallPackages& action) {
        return action.environment.tool == Destination::Tool::conda &&
               find_by(action.packages, &PlannedPackage::name, conda_cuda_package) != nullptr;
    });
}

}  // namespace

Fix through_manager(const Snapshot& snapshot, const std::string& prefix, Fix fix) {
    fix = with_packages_managed(snapshot, prefix, std::move(fix));
    if (takes_cuda_from_conda(fix)) drop_toolkit_changes(fix);
    return fix;
}

void use_managers(const Snapshot& snapshot, std::vector<Finding>& findings) {
    for (Finding& finding : findings) {
        for (Fix& fix : finding.fixes) fix = through_manager(snapshot, finding.environment, std::move(fix));
    }
}

void use_managers(const Snapshot& snapshot, Combination& combination) {
    for (auto* findings : {&combination.taken, &combination.by_hand, &combination.skipped})
        use_managers(snapshot, *findings);
    const bool needs_toolkit = std::ranges::any_of(combination.taken, [](const Finding& finding) {
        return !finding.fixes.empty() && std::ranges::any_of(finding.fixes.front().actions, changes_toolkit);
    });
    Plan& plan = combination.plan;
    for (Fix& stage : plan.stages) {
        stage = with_packages_managed(snapshot, "", std::move(stage));
        if (needs_toolkit || !takes_cuda_from_conda(stage)) continue;
        drop_toolkit_changes(stage);
        plan.toolkit.reset();
        plan.cudnn.reset();
    }
}

}  // namespace cudafit::fix
