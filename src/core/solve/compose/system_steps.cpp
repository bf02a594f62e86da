#include "core/solve/compose/system_steps.hpp"

#include <fmt/format.h>

#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/cudnn.hpp"
#include "core/catalog/gpus.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/compat/machine.hpp"

namespace cudafit::solve {
namespace {

using catalog::KernelModuleNeed;

// The long-term branch, which distributions package.
constexpr int long_term_driver = 580;

Action instruction(std::string key, std::vector<Argument> arguments = {}) {
    return Manual::say({std::move(key), std::move(arguments)});
}

bool is_distribution(const System& system, std::string_view id) {
    return is_among(id, split_words(system.distribution));
}

KernelModuleNeed module_need_of(const Machine& machine) {
    for (const Capability gpu : machine.capabilities()) {
        const auto* architecture = catalog::architecture_of(gpu);
        if (architecture != nullptr && architecture->kernel_module != KernelModuleNeed::either) {
            return architecture->kernel_module;
        }
    }
    return KernelModuleNeed::either;
}

std::vector<Action> windows_driver_steps(const Snapshot& snapshot) {
    std::vector<Action> steps;
    if (snapshot.host.system.os == Os::wsl2) steps.push_back(instruction("steps.driver-wsl"));
    steps.push_back(instruction("steps.driver-download"));
    steps.push_back(instruction("steps.driver-custom"));
    steps.push_back(instruction("steps.driver-conflict"));
    if (snapshot.host.system.os == Os::wsl2) steps.push_back(instruction("steps.driver-wsl-restart"));
    return steps;
}

std::vector<Action> linux_driver_steps(const Snapshot& snapshot, int branch, KernelModuleNeed module) {
    std::vector<Action> steps;
    const System& system = snapshot.host.system;
    if (system.container == true) steps.push_back(instruction("steps.driver-on-host"));
    if (snapshot.host.driver.version && !snapshot.host.driver.assumed)
        steps.push_back(instruction("steps.driver-remove-old"));
    if (module == KernelModuleNeed::open) steps.push_back(instruction("steps.driver-open-module"));
    if (module == KernelModuleNeed::proprietary) steps.push_back(instruction("steps.driver-proprietary-module"));
    if (is_distribution(system, "ubuntu")) {
        const std::string_view flavour = module == KernelModuleNeed::open ? "-open" : "";
        steps.push_back(Manual::run({"sudo", "apt", "install", fmt::format("nvidia-driver-{}{}", branch, flavour)}));
    } else {
        steps.push_back(instruction("steps.driver-packages", {{"branch", branch}}));
    }
    if (snapshot.host.driver.module.nouveau_loaded.value_or(!snapshot.host.driver.version)) {
        steps.push_back(instruction("steps.driver-nouveau"));
    }
    steps.push_back(instruction(system.secure_boot == true ? "steps.restart-secure-boot" : "steps.restart"));
    return steps;
}

// The last Visual Studio toolset that passes a toolkit's test: _MSC_VER 1939 is toolset 14.39.
std::string toolset_for(const Version& cuda) {
    const auto limit = catalog::compiler_limits(cuda).value_or(CompilerLimits{}).max_msvc;
    return limit ? fmt::format("14.{}", *limit % 100) : "14";
}

}  // namespace

Fix driver_stage(const Snapshot& snapshot, const Version& needed) {
    const Machine machine = machine_of(snapshot);
    const Version oldest = std::max(needed, Version{first_driver_branch(machine)});
    const auto last = catalog::last_driver_branch(machine.capabilities(), machine.system);
    Fix fix{.summary = Message{"steps.driver-newest"}};
    if (last) {
        fix.summary = {"steps.driver-last", {{"last", *last}}};
    } else if (oldest.major() > 0) {
        fix.summary = {"steps.driver-at-least", {{"needed", oldest}}};
    }
    const int branch = last.value_or(std::max(oldest.major(), long_term_driver));
    fix.actions = machine.system.has_windows_driver() ? windows_driver_steps(snapshot)
                                                      : linux_driver_steps(snapshot, branch, module_need_of(machine));
    return fix;
}

std::string toolkit_installer(const System& system, const Version& cuda) {
    const auto* release = catalog::toolkit_release(cuda);
    if (release == nullptr) return {};
    if (catalog::windows_limits(system)) return replace_all(release->windows_installer, "_win10", "_windows");
    if (system.is_windows()) return release->windows_installer;
    const bool arm = system.architecture == "aarch64";
    return arm ? replace_all(release->linux_installer, "_linux.run", "_linux_sbsa.run") : release->linux_installer;
}

Fix toolkit_stage(const System& system, const Version& cuda) {
    Fix fix{.scope = Fix::Scope::toolkit, .summary = {"steps.toolkit", {{"cuda", cuda}}}};
    if (!catalog::comes_only_as_installer(cuda)) {
        fix.actions.push_back(Manual::run({"cudafit", "install", "cuda", cuda.text()}));
        return fix;
    }
    const std::string address = toolkit_installer(system, cuda);
    fix.scope = Fix::Scope::manual;
    fix.actions.push_back(instruction("steps.toolkit-download", {{"address", address}}));
    fix.actions.push_back(Manual::run({"cudafit", "install", "--from", file_name(address)}));
    if (system.is_windows()) {
        fix.actions.push_back(instruction("steps.toolkit-windows-installer"));
    } else {
        const bool wsl = system.os == Os::wsl2;
        fix.actions.push_back(
            instruction(wsl ? "steps.toolkit-wsl-runfile" : "steps.toolkit-runfile", {{"file", file_name(address)}}));
    }
    return fix;
}

Fix cudnn_stage(const System& system, const Version& cudnn, const Version& cuda) {
    const auto* build = catalog::cudnn_build(cudnn, cuda);
    Fix fix{.scope = Fix::Scope::toolkit, .summary = {"steps.cudnn", {{"cudnn", cudnn}, {"cuda", cuda}}}};
    if (build == nullptr || build->has_archives) {
        fix.actions.push_back(Manual::run({"cudafit", "install", "cudnn", cudnn.text(), "--cuda", cuda.text()}));
    } else {
        fix.scope = Fix::Scope::manual;
        fix.actions.push_back(instruction("steps.cudnn-download", {{"cudnn", cudnn}, {"built-for", build->built_for}}));
    }
    if (system.is_windows() && build != nullptr && build->needs_zlibwapi == true) {
        fix.actions.push_back(instruction("steps.cudnn-zlib"));
    }
    return fix;
}

Fix compiler_stage(const System& system, const PlannedTool& compiler, const Version& cuda) {
    Fix fix{.summary = {"steps.compiler", {{"name", compiler.name}, {"version", compiler.version}}}};
    if (system.is_windows()) {
        fix.actions.push_back(
            instruction("steps.visual-studio", {{"year", compiler.version}, {"toolset", toolset_for(cuda)}}));
    } else if (is_distribution(system, "debian") || is_distribution(system, "ubuntu")) {
        fix.actions.push_back(Manual::run({"sudo", "apt", "install", "g++-" + compiler.version.text()}));
        fix.actions.push_back(instruction("steps.older-gcc"));
    } else {
        fix.actions.push_back(instruction("steps.gcc", {{"version", compiler.version}}));
    }
    return fix;
}

}  // namespace cudafit::solve
