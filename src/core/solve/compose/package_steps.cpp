#include "core/solve/compose/package_steps.hpp"

#include <fmt/format.h>

#include "core/base/strings.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/solve/compose/compose.hpp"

namespace cudafit::solve {
namespace {

Fix environment_stage(const Snapshot& snapshot, const Plan& plan, Destination destination, Installer installer) {
    if (installer == Installer::conda) destination.tool = Destination::Tool::conda;
    CreateEnvironment action{destination, plan.python.value_or(Version{}), "", snapshot.host.system.os,
                             plan.pypi_mirror};
    if (const auto present = present_python(snapshot); present && present->first(2) == plan.python)
        action.base_interpreter = snapshot.main_environment()->interpreter;
    const bool brings_python = installer != Installer::pip || !action.base_interpreter.empty();
    return {
        .scope = Fix::Scope::package,
        .summary = {brings_python ? "steps.environment" : "steps.environment-and-python", {{"python", action.python}}},
        .actions = {action}};
}

// Each package goes the way it came.
std::vector<Action> removal_actions(const PythonEnvironment& environment, const Plan& plan,
                                    const Destination& destination) {
    RemovePackages by_conda{{environment.prefix, plan.interpreter, Destination::Tool::conda}};
    RemovePackages by_pip{destination};
    for (const auto& name : plan.removals) {
        const Package* package = environment.find(name);
        (package != nullptr && package->installer == "conda" ? by_conda : by_pip).names.push_back(name);
    }
    std::vector<Action> actions;
    for (const RemovePackages& removal : {by_conda, by_pip}) {
        if (!removal.names.empty()) actions.emplace_back(removal);
    }
    return actions;
}

Fix compile_stage(const Snapshot& snapshot, const Plan& plan, const PlannedPackage& package,
                  const Destination& destination) {
    InstallPackages action{.environment = destination,
                           .packages = {package},
                           .pypi_mirror = plan.pypi_mirror,
                           .pip_options = plan.pip_options};
    const Toolkit* selected = snapshot.selected_toolkit();
    if (plan.toolkit &&
        (selected == nullptr || selected->root != plan.toolkit->location || snapshot.host.system.is_windows()))
        action.compile_with = plan.toolkit->version;
    return {.scope = Fix::Scope::package, .summary = {"steps.compile", {{"name", package.name}}}, .actions = {action}};
}

Fix manual_stage(const PlannedPackage& package) {
    if (package.name != "opencv") return {.summary = {"steps.clone", {{"name", package.name}}}};
    return {.summary = {"steps.opencv", {{"version", package.version}}},
            .actions = {Manual::run({"cudafit", "flags", "opencv"})}};
}

}  // namespace

Installer installer_for(const Snapshot& snapshot, const Plan& plan, Installer asked) {
    const PythonEnvironment* present = snapshot.main_environment();
    if (asked == Installer::automatic && present != nullptr) {
        if (present->kind == PythonEnvironment::Kind::conda) asked = Installer::conda;
        if (present->kind == PythonEnvironment::Kind::uv && !present->has_pip) asked = Installer::uv;
    }
    const bool beyond_uv =
        catalog::windows_limits(snapshot.host.system) || (plan.python && plan.python < Version{3, 8});
    return asked == Installer::automatic || (asked == Installer::uv && beyond_uv) ? Installer::pip : asked;
}

void place_new_environment(Plan& plan, const System& system, Installer installer) {
    const Version python = plan.python.value_or(Version{});
    plan.environment = fmt::format("cuda-py{}{}", python.major(), python.minor());
    const char* windows_place = installer == Installer::conda ? "\\python.exe" : "\\Scripts\\python.exe";
    plan.interpreter = plan.environment + (system.is_windows() ? windows_place : "/bin/python");
}

std::vector<Fix> package_stages(const Snapshot& snapshot, const Plan& plan, Installer installer) {
    using Kind = PlannedPackage::Kind;
    const PythonEnvironment* kept = plan.new_environment ? nullptr : snapshot.main_environment();
    Destination destination{plan.environment, plan.interpreter,
                            installer == Installer::uv ? Destination::Tool::uv : Destination::Tool::pip,
                            kept != nullptr && !kept->has_pip && installer != Installer::uv};
    std::vector<Fix> stages;
    if (plan.new_environment) stages.push_back(environment_stage(snapshot, plan, destination, installer));

    Fix install{.scope = Fix::Scope::package,
                .summary = Message{plan.removals.empty() ? "steps.packages" : "steps.replace-packages"}};
    if (kept != nullptr) install.actions = removal_actions(*kept, plan, destination);
    InstallPackages wheels{.environment = destination,
                           .packages = plan.packages,
                           .pypi_mirror = plan.pypi_mirror,
                           .pip_options = plan.pip_options};
    std::erase_if(wheels.packages, [](const PlannedPackage& package) {
        return package.kind == Kind::compiled || package.kind == Kind::manual;
    });
    if (!wheels.packages.empty()) install.actions.emplace_back(std::move(wheels));
    if (!install.actions.empty()) {
        stages.push_back(std::move(install));
        destination.lacks_pip = false;
    }
    for (const auto& package : plan.packages) {
        if (package.kind == Kind::compiled) stages.push_back(compile_stage(snapshot, plan, package, destination));
        if (package.kind == Kind::manual) stages.push_back(manual_stage(package));
    }
    return stages;
}

}  // namespace cudafit::solve
