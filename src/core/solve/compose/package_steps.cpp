#include "core/solve/compose/package_steps.hpp"

#include <fmt/format.h>

#include "core/base/strings.hpp"
#include "core/catalog/toolkits.hpp"

namespace cudafit::solve {
namespace {

using PackageKind = PlannedPackage::Kind;

Fix environment_stage(const Snapshot& snapshot, const Plan& plan, Installer installer) {
    const std::string python = plan.python.value_or(Version{}).text();
    Fix fix{.scope = Fix::Scope::package, .summary = {"steps.environment", {{"python", python}}}};
    if (installer == Installer::uv) {
        fix.actions.push_back(Manual::run({"uv", "venv", "--python", python, plan.environment}));
        return fix;
    }
    if (installer == Installer::conda) {
        const std::string prefix = (snapshot.host.system.is_windows() ? ".\\" : "./") + plan.environment;
        fix.actions.push_back(
            Manual::run({"conda", "create", "-y", "-p", prefix, "-c", "conda-forge", "python=" + python, "pip"}));
        return fix;
    }
    const PythonEnvironment* present = snapshot.main_environment();
    std::vector<std::string> command{"python" + python};
    if (snapshot.host.system.is_windows()) command = {"py", "-" + python};
    if (present != nullptr && present->version && present->version->first(2) == plan.python && present->bits != 32 &&
        !present->free_threaded && !present->interpreter.empty()) {
        command = {present->interpreter};
    } else {
        fix.summary.key = "steps.environment-and-python";
    }
    command.insert(command.end(), {"-m", "venv", plan.environment});
    fix.actions.push_back(Manual::run(command));
    // The pip that old Pythons bring does not know the newer platform tags.
    if (plan.python < Version{3, 10}) {
        std::vector<std::string> arguments{"--upgrade", "pip"};
        if (!plan.pypi_mirror.empty()) arguments.insert(arguments.end(), {"--index-url", plan.pypi_mirror});
        fix.actions.push_back(pip_step(plan.interpreter, installer, "install", arguments));
    }
    return fix;
}

std::string pip_argument(const PlannedPackage& package) {
    const bool by_address = package.kind == PackageKind::wheel && contains(package.requirement, " @ ");
    return by_address ? package.url : package.requirement;
}

void add_option(std::vector<std::string>& arguments, const std::string& name, const std::string& value) {
    if (!value.empty() && !is_among(value, arguments)) arguments.insert(arguments.end(), {name, value});
}

// One command for the packages of one index, or for all that PyPI and pages of links supply. What an earlier
// command installed is named again, or pip would feel free to replace it.
std::vector<std::string> install_arguments(const Plan& plan, const std::string& index, bool after_others) {
    std::vector<std::string> arguments;
    std::vector<std::string> options;
    for (const auto& package : plan.packages) {
        if (package.kind == PackageKind::compiled || package.kind == PackageKind::manual) continue;
        const bool repeated =
            package.name == "numpy" || (after_others && package.name == "torch" && !package.index.empty());
        if (package.index != index && !repeated) continue;
        arguments.push_back(pip_argument(package));
        add_option(options, "--extra-index-url", package.extra_index);
        add_option(options, "--find-links", package.links);
    }
    add_option(options, "--index-url", index.empty() ? plan.pypi_mirror : index);
    if (index.empty()) options.insert(options.end(), plan.pip_options.begin(), plan.pip_options.end());
    arguments.insert(arguments.end(), options.begin(), options.end());
    return arguments;
}

// torch's index comes first, so that nothing else brings PyPI's torch in as a dependency.
std::vector<std::string> indexes_in_order(const Plan& plan) {
    std::vector<std::string> indexes;
    for (const auto& package : plan.packages) {
        const bool has_own_command =
            package.kind == PackageKind::wheel || (package.kind == PackageKind::plain && package.name != "numpy");
        if (has_own_command) add_once(indexes, package.index);
    }
    if (indexes.empty() && std::ranges::find(plan.packages, "numpy", &PlannedPackage::name) != plan.packages.end()) {
        indexes.emplace_back();
    }
    return indexes;
}

// Each package goes the way it came. Without --force, conda would take everything that depends on it along.
void add_removal_steps(const PythonEnvironment& environment, const Plan& plan, Installer installer,
                       std::vector<Action>& steps) {
    std::vector<std::string> by_conda;
    std::vector<std::string> by_pip;
    for (const auto& name : plan.removals) {
        const Package* package = environment.find(name);
        if (package != nullptr && package->installer == "conda") {
            by_conda.push_back(name == "torch" ? "pytorch" : name);
        } else {
            by_pip.push_back(name);
        }
    }
    if (!by_conda.empty()) {
        by_conda.insert(by_conda.begin(), {"conda", "remove", "-y", "--force", "--prefix", environment.prefix});
        steps.push_back(Manual::run(std::move(by_conda)));
    }
    if (!by_pip.empty()) steps.push_back(pip_step(plan.interpreter, installer, "uninstall", by_pip));
}

Fix compile_stage(const Snapshot& snapshot, const Plan& plan, const PlannedPackage& package, Installer installer) {
    Fix fix{.scope = Fix::Scope::package, .summary = {"steps.compile", {{"name", package.name}}}};
    for (const auto& [name, value] : package.variables) fix.actions.push_back(ChangeVariable::set(name, value));
    // A cached wheel may be an earlier build without CUDA.
    std::vector<std::string> arguments{package.requirement,
                                       installer == Installer::uv ? "--no-cache" : "--no-cache-dir"};
    if (!package.build_isolation) arguments.emplace_back("--no-build-isolation");
    add_option(arguments, "--index-url", plan.pypi_mirror);
    Action step = pip_step(plan.interpreter, installer, "install", arguments);
    const Toolkit* selected = snapshot.selected_toolkit();
    if (plan.toolkit &&
        (selected == nullptr || selected->root != plan.toolkit->location || snapshot.host.system.is_windows())) {
        auto& command = std::get<Manual>(step).command;
        command.insert(command.begin(), {"cudafit", "exec", plan.toolkit->version.text(), "--"});
    }
    fix.actions.push_back(std::move(step));
    return fix;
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

Action pip_step(const std::string& interpreter, Installer installer, const std::string& verb,
                const std::vector<std::string>& arguments) {
    std::vector<std::string> command{interpreter, "-m", "pip", verb};
    if (installer == Installer::uv) command = {"uv", "pip", verb, "--python", interpreter};
    if (installer != Installer::uv && verb == "uninstall") command.emplace_back("-y");
    command.insert(command.end(), arguments.begin(), arguments.end());
    return Manual::run(std::move(command));
}

std::vector<Fix> package_stages(const Snapshot& snapshot, const Plan& plan, Installer installer) {
    std::vector<Fix> stages;
    if (plan.new_environment) stages.push_back(environment_stage(snapshot, plan, installer));
    Fix install{.scope = Fix::Scope::package,
                .summary = Message{plan.removals.empty() ? "steps.packages" : "steps.replace-packages"}};
    const PythonEnvironment* present = snapshot.main_environment();
    if (!plan.new_environment && present != nullptr && !present->has_pip && installer != Installer::uv) {
        install.actions.push_back(Manual::run({plan.interpreter, "-m", "ensurepip"}));
    }
    if (present != nullptr) add_removal_steps(*present, plan, installer, install.actions);
    bool after_others = false;
    for (const auto& index : indexes_in_order(plan)) {
        install.actions.push_back(
            pip_step(plan.interpreter, installer, "install", install_arguments(plan, index, after_others)));
        after_others = true;
    }
    if (!install.actions.empty()) stages.push_back(std::move(install));
    for (const auto& package : plan.packages) {
        if (package.kind == PackageKind::compiled) stages.push_back(compile_stage(snapshot, plan, package, installer));
        if (package.kind == PackageKind::manual) stages.push_back(manual_stage(package));
    }
    return stages;
}

}  // namespace cudafit::solve
