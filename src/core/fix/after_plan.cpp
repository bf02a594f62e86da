// The snapshot of a machine on which a plan has been carried out.
#include "core/fix/after_plan.hpp"

#include "core/base/strings.hpp"
#include "core/catalog/builds.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/solve/solver.hpp"

namespace cudafit::fix {
namespace {

void replace_driver(Snapshot& snapshot, const Version& version) {
    snapshot.host.driver = {
        .state = Driver::State::working, .version = version, .cuda = catalog::cuda_of_driver(version)};
    for (auto& gpu : snapshot.host.gpus)
        gpu = {.name = gpu.name, .capability = gpu.capability, .memory_bytes = gpu.memory_bytes};
}

void select_toolkit(Snapshot& snapshot, const PlannedTool& planned) {
    if (planned.install) {
        const std::string root = "cuda-" + planned.version.text();
        snapshot.software.toolkits.push_back(
            {.root = root,
             .version = planned.version,
             .origin = Origin::store,
             .nvcc = root + "/bin/nvcc",
             .limits = catalog::compiler_limits(planned.version).value_or(CompilerLimits{})});
    }
    for (auto& toolkit : snapshot.software.toolkits) {
        const bool chosen =
            planned.install ? &toolkit == &snapshot.software.toolkits.back() : toolkit.root == planned.location;
        toolkit.selected_by.clear();
        if (!chosen) continue;
        toolkit.selected_by = {"PATH", "CUDA_HOME", "CUDA_PATH"};
        snapshot.software.variables["CUDA_HOME"] = snapshot.software.variables["CUDA_PATH"] = toolkit.root;
    }
}

void select_compiler(Snapshot& snapshot, const PlannedTool& planned, const Version& cuda) {
    for (auto& compiler : snapshot.software.compilers)
        compiler.is_default = !planned.install && compiler.path == planned.location;
    if (!planned.install) return;
    const int msc_ver = catalog::compiler_limits(cuda).value_or(CompilerLimits{}).max_msvc.value_or(0);
    const bool windows = snapshot.host.system.is_windows();
    snapshot.software.compilers.push_back({.family = windows ? Compiler::Family::msvc : Compiler::Family::gcc,
                                           .version = windows ? Version{msc_ver / 100, msc_ver % 100} : planned.version,
                                           .is_default = true});
}

// A framework is judged with the libraries of NVIDIA's packages that it loads: nvidia-cudnn-cu12's are in nvidia/cudnn.
void forget_libraries_of(PythonEnvironment& environment, std::string_view name) {
    if (!name.starts_with("nvidia-")) return;
    const std::string folder = "/nvidia/" + std::string(before(after(name, "-"), "-")) + "/";
    for (auto& package : environment.packages) {
        std::erase_if(package.binaries,
                      [&](const Binary& binary) { return contains(replace_all(binary.path, "\\", "/"), folder); });
    }
}

void install_into(PythonEnvironment& environment, const PlannedPackage& planned) {
    if (solve::is_satisfied(environment, planned)) return;
    forget_libraries_of(environment, planned.name);
    const bool names_variant = planned.name.starts_with("torch") && !planned.variant.empty();
    std::erase_if(environment.packages, [&](const Package& package) { return package.name == planned.name; });
    // Which version pip will choose is not known, only that it is not the one that was there.
    if (planned.version.empty()) return;
    environment.packages.push_back({.name = planned.name,
                                    .version = planned.version + (names_variant ? "+" + planned.variant : ""),
                                    .gpu_build = planned.cuda ? std::optional(true) : std::nullopt,
                                    .cuda = planned.cuda,
                                    .cudnn = planned.cudnn,
                                    .targets = planned.targets});
}

PythonEnvironment& environment_for(Snapshot& snapshot, const Plan& plan) {
    const PythonEnvironment* present = snapshot.main_environment();
    if (present != nullptr && !plan.new_environment) {
        return snapshot.software
            .environments[static_cast<std::size_t>(present - snapshot.software.environments.data())];
    }
    if (present != nullptr)
        snapshot.software.environments.erase(snapshot.software.environments.begin() +
                                             (present - snapshot.software.environments.data()));
    return snapshot.software.environments.emplace_back(PythonEnvironment{
        .prefix = plan.environment, .interpreter = plan.interpreter, .version = plan.python, .active = true});
}

}  // namespace

Snapshot after_plan(Snapshot snapshot, const Plan& plan) {
    if (plan.driver && plan.driver->install) replace_driver(snapshot, plan.driver->version);
    if (plan.toolkit) select_toolkit(snapshot, *plan.toolkit);
    if (plan.toolkit && plan.compiler) select_compiler(snapshot, *plan.compiler, plan.toolkit->version);
    if (plan.toolkit && plan.cudnn && plan.cudnn->install) {
        const Version& version = plan.cudnn->version;
        snapshot.software.cudnns = {{.library = "cudnn-" + version.text(),
                                     .library_version = version,
                                     .header = "cudnn_version.h",
                                     .header_version = version,
                                     .cuda_major = plan.toolkit->version.major(),
                                     .origin = Origin::store}};
    }
    if (!plan.python) return snapshot;
    PythonEnvironment& environment = environment_for(snapshot, plan);
    std::erase_if(environment.packages, [&](const Package& package) { return is_among(package.name, plan.removals); });
    for (const auto& package : plan.packages) install_into(environment, package);
    return snapshot;
}

}  // namespace cudafit::fix
