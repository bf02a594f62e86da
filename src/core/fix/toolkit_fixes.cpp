// Fixes that bring in another toolkit, cuDNN or host compiler.
#include "core/base/strings.hpp"
#include "core/fix/trial.hpp"
#include "core/solve/compose/system_steps.hpp"
#include "core/solve/search/toolkit_choice.hpp"

namespace cudafit::fix {
namespace {

// Installed ones first, and among those torch's own version, then its major version.
std::vector<Version> toolkits_to_try(const Snapshot& snapshot, const compat::Machine& machine) {
    const PythonEnvironment* environment = snapshot.main_environment();
    const Package* torch = environment == nullptr ? nullptr : environment->find("torch");
    const Version wanted = torch == nullptr ? Version{} : torch->cuda.value_or(Version{});
    auto versions = solve::suitable_toolkits(machine);
    std::ranges::stable_sort(versions, {}, [&](const Version& version) {
        const bool installed = std::ranges::any_of(
            machine.toolkits, [&](const Toolkit& toolkit) { return toolkit.version->starts_with(version); });
        return std::tuple(!installed, version.major() != wanted.major(), !wanted.starts_with(version));
    });
    return versions;
}

std::optional<Fix> other_toolkit(const Trial& trial) {
    const Snapshot& snapshot = trial.snapshot();
    const compat::Machine machine = compat::machine_of(snapshot);
    const bool about_compiler = name_of(trial.finding().id).starts_with("host-compiler");
    if (machine.gpus.empty() && !machine.driver && trial.finding().id != FindingId::toolkit_framework_mismatch)
        return std::nullopt;
    for (const auto& version : toolkits_to_try(snapshot, machine)) {
        const solve::Wish wish = solve::with_versions({.name = "cuda", .family = "cuda"}, "==" + version.text());
        auto plan = solve::find_plan(snapshot, {.wishes = {wish}, .keep_driver = true});
        if (!plan) continue;
        // A compiler is a matter of its own, unless its absence would be an error at once.
        if (!snapshot.building || !snapshot.complete || about_compiler) {
            plan->compiler.reset();
            std::erase_if(plan->stages, [](const Fix& stage) { return stage.summary.key == "steps.compiler"; });
        }
        if (auto fix = trial.attempt(*plan)) {
            fix->summary = {plan->toolkit->install ? "fixes.install-toolkit" : "fixes.use-toolkit",
                            {{"cuda", version}}};
            return fix;
        }
    }
    return std::nullopt;
}

std::optional<Fix> other_compiler(const Trial& trial, const Toolkit& toolkit) {
    const Version cuda = toolkit.version->first(2);
    const auto compiler = solve::choose_compiler(trial.snapshot(), cuda);
    if (!compiler || !compiler->install) return std::nullopt;
    Fix stage = solve::compiler_stage(trial.snapshot().host.system, *compiler, cuda);
    if (!trial.snapshot().host.system.is_windows()) {
        stage.actions.push_back(Manual::say({"fixes.name-compiler", {{"version", compiler->version}}}));
    }
    return trial.attempt(
        {.toolkit = PlannedTool{.version = cuda, .location = toolkit.root}, .compiler = compiler, .stages = {stage}});
}

std::optional<Fix> other_cudnn(const Trial& trial, const Toolkit& toolkit) {
    const Version cuda = toolkit.version->first(2);
    const compat::Machine machine = compat::machine_of(trial.snapshot());
    // Programs are linked to one major version of cuDNN, so that stays if it can.
    const catalog::CudnnBuild* build = nullptr;
    for (const auto& cudnn : trial.snapshot().software.cudnns) {
        if (build != nullptr || !cudnn.version() || cudnn.origin == Origin::pip) continue;
        build = compat::newest_cudnn(cuda, machine, python::VersionRange::series(cudnn.version()->first(1)));
    }
    if (build == nullptr) build = compat::newest_cudnn(cuda, machine);
    if (build == nullptr) return std::nullopt;
    const Version version = build->version.first(3);
    return trial.attempt({.toolkit = PlannedTool{.version = cuda, .location = toolkit.root},
                          .cudnn = PlannedTool{.version = version, .install = true},
                          .stages = {solve::cudnn_stage(machine.system, version, cuda)}});
}

}  // namespace

std::vector<Fix> toolkit_fixes(const Trial& trial) {
    const Finding& finding = trial.finding();
    const Toolkit* toolkit = trial.snapshot().selected_toolkit();
    const bool known = toolkit != nullptr && toolkit->version;
    std::vector<Fix> fixes;
    const auto add = [&](std::optional<Fix> fix) {
        if (fix) fixes.push_back(std::move(*fix));
    };
    if (finding.subject == "cudnn" && known) add(other_cudnn(trial, *toolkit));
    if (finding.subject == "toolkit" || (finding.id == FindingId::host_compiler_unsupported && finding.fixes.empty()))
        add(other_toolkit(trial));
    if (finding.subject == "compiler" && known && finding.fixes.empty()) add(other_compiler(trial, *toolkit));
    return fixes;
}

}  // namespace cudafit::fix
