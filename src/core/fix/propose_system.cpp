// Fixes that bring in another driver, toolkit, cuDNN or host compiler.
#include "core/base/strings.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/compat/driver.hpp"
#include "core/compat/toolkit.hpp"
#include "core/fix/proposals.hpp"
#include "core/solve/compose/compose.hpp"
#include "core/solve/search/toolkit_choice.hpp"
#include "core/solve/solver.hpp"

namespace cudafit::fix {
namespace {

// Installed ones first, and among those torch's own version, then its major version.
std::vector<Version> toolkits_to_try(const Verifier& verifier, const compat::Machine& machine) {
    const Package* torch = verifier.environment() == nullptr ? nullptr : verifier.environment()->find("torch");
    const Version wanted = torch == nullptr ? Version{} : torch->cuda.value_or(Version{});
    auto versions = solve::suitable_toolkits(machine);
    std::ranges::stable_sort(versions, {}, [&](const Version& version) {
        const bool installed = std::ranges::any_of(
            machine.toolkits, [&](const Toolkit& toolkit) { return toolkit.version->starts_with(version); });
        return std::tuple(!installed, version.major() != wanted.major(), !wanted.starts_with(version));
    });
    return versions;
}

// A compiler is a matter of its own, unless a wrong one would be an error at once.
void settle_compiler(const Verifier& verifier, Plan& plan) {
    const Snapshot& snapshot = verifier.snapshot();
    if (!snapshot.building || !snapshot.complete || verifier.finding().subject == "compiler") {
        std::erase_if(plan.stages,
                      [](const Fix& stage) { return !actions_of<InstallCompiler>(stage.actions).empty(); });
        return;
    }
    // nvcc reads this variable from CUDA 11.5 on.
    const std::string compiler = solve::host_compiler_to_name(snapshot, plan.toolkit->version, plan.compiler);
    if (!compiler.empty() && !plan.compiler->install && plan.toolkit->version >= Version{11, 5})
        plan.stages.push_back({.scope = Fix::Scope::variable,
                               .actions = {ChangeVariable::set("NVCC_PREPEND_FLAGS", "-ccbin " + compiler)}});
}

std::optional<Fix> other_toolkit(Verifier& verifier) {
    const compat::Machine machine = compat::machine_of(verifier.snapshot());
    if (machine.gpus.empty() && !machine.driver && verifier.finding().id != FindingId::toolkit_framework_mismatch)
        return std::nullopt;
    for (const auto& version : toolkits_to_try(verifier, machine)) {
        const solve::Wish wish = solve::with_versions({.name = "cuda", .family = "cuda"}, "==" + version.text());
        auto plan = solve::find_plan(verifier.snapshot(), {.wishes = {wish}, .keep_driver = true});
        if (!plan) continue;
        settle_compiler(verifier, *plan);
        if (auto fix = verified_fix(verifier, *plan)) {
            fix->summary = {plan->toolkit->install ? "fixes.install-toolkit" : "fixes.use-toolkit",
                            {{"cuda", version}}};
            return fix;
        }
    }
    return std::nullopt;
}

std::optional<Fix> other_compiler(Verifier& verifier, const Version& cuda) {
    const System& system = verifier.snapshot().host.system;
    const auto compiler = solve::choose_compiler(verifier.snapshot(), cuda);
    if (!compiler || !compiler->install) return std::nullopt;
    Fix stage = solve::compiler_stage(system, *compiler, cuda);
    if (!system.is_windows())
        stage.actions.emplace_back(Manual::say({"fixes.name-compiler", {{"version", compiler->version}}}));
    return verified_fix(verifier, {.stages = {stage}});
}

std::optional<Fix> other_cudnn(Verifier& verifier, const Version& cuda, const std::string& root) {
    const compat::Machine machine = compat::machine_of(verifier.snapshot());
    // Programs are linked to one major version of cuDNN, so that stays if it can.
    const catalog::CudnnBuild* build = nullptr;
    for (const auto& cudnn : verifier.snapshot().software.cudnns) {
        if (build != nullptr || !cudnn.version() || cudnn.origin == Origin::pip) continue;
        build = compat::newest_cudnn(cuda, machine, python::VersionRange::series(cudnn.version()->first(1)));
    }
    if (build == nullptr) build = compat::newest_cudnn(cuda, machine);
    if (build == nullptr) return std::nullopt;
    return verified_fix(verifier, {.toolkit = PlannedTool{},
                                   .stages = {solve::cudnn_stage(machine.system, build->version.first(3), cuda, root),
                                              solve::selection_stage({cuda, root})}});
}

// The newest CUDA that the finding's subject was built with; without a driver, that anything in the environment was.
std::optional<Version> cuda_to_run(const Verifier& verifier) {
    if (const Package* package = verifier.package()) return package->cuda;
    const Toolkit* toolkit = verifier.snapshot().selected_toolkit();
    if (verifier.finding().subject == "toolkit" && toolkit != nullptr) return toolkit->version;
    if (verifier.environment() == nullptr || verifier.environment()->packages.empty()) return std::nullopt;
    return std::ranges::max(verifier.environment()->packages, {}, &Package::cuda).cuda;
}

}  // namespace

std::vector<Fix> toolkit_fixes(Verifier& verifier) {
    const Finding& finding = verifier.finding();
    const Toolkit* toolkit = verifier.snapshot().selected_toolkit();
    const bool known = toolkit != nullptr && toolkit->version;
    std::vector<Fix> fixes;
    const auto add = [&](std::optional<Fix> fix) {
        if (fix) fixes.push_back(std::move(*fix));
    };
    if (finding.subject == "cudnn" && known) add(other_cudnn(verifier, toolkit->version->first(2), toolkit->root));
    if (finding.subject == "toolkit" || (finding.id == FindingId::host_compiler_unsupported && finding.fixes.empty()))
        add(other_toolkit(verifier));
    if (finding.subject == "compiler" && known && finding.fixes.empty())
        add(other_compiler(verifier, toolkit->version->first(2)));
    return fixes;
}

// The oldest driver that cures the finding and that the GPUs can have, else the newest.
std::optional<Fix> driver_fix(Verifier& verifier) {
    const Finding& finding = verifier.finding();
    const bool about_age = finding.id == FindingId::driver_too_old || finding.id == FindingId::ptx_too_new_for_driver ||
                           finding.id == FindingId::driver_too_new_for_gpu;
    if (!about_age && !(finding.id == FindingId::driver_missing && finding.fixes.empty())) return std::nullopt;
    const compat::Machine newest = compat::with_newest_driver(compat::machine_of(verifier.snapshot().host));
    const auto cuda = cuda_to_run(verifier);
    const auto required = cuda ? catalog::required_driver(*cuda, newest.system.os) : Version{};
    if (compat::judge_branch(newest).refused()) return std::nullopt;
    for (const auto& driver : {required, newest.driver}) {
        if (!driver || driver > newest.driver) continue;
        if (auto fix = verified_fix(verifier, {.stages = {solve::driver_stage(verifier.snapshot(), *driver)}}))
            return fix;
    }
    return std::nullopt;
}

}  // namespace cudafit::fix
