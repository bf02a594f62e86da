#include "core/fix/propose.hpp"

#include "core/base/strings.hpp"
#include "core/catalog/builds.hpp"
#include "core/catalog/libraries.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/check/diagnose.hpp"
#include "core/compat/machine.hpp"
#include "core/fix/trial.hpp"
#include "core/solve/compose/system_steps.hpp"
#include "core/solve/recipes/arch_lists.hpp"

namespace cudafit::fix {
namespace {

// The CUDA version that the finding's subject was built with.
std::optional<Version> cuda_of_subject(const Trial& trial) {
    if (const Package* package = trial.package()) return package->cuda;
    const Toolkit* toolkit = trial.snapshot().selected_toolkit();
    return trial.finding().subject == "toolkit" && toolkit != nullptr ? toolkit->version : std::nullopt;
}

// The oldest driver that cures the finding and that the GPUs can have.
std::optional<Fix> driver_fix(const Trial& trial) {
    const compat::Machine machine = with_newest_driver(compat::machine_of(trial.snapshot()));
    std::vector<Version> drivers{Version{first_driver_branch(machine)}, *machine.driver};
    if (const auto cuda = cuda_of_subject(trial)) {
        drivers.front() =
            std::max(drivers.front(), catalog::required_driver(*cuda, machine.system.os).value_or(*machine.driver));
    }
    for (const auto& driver : drivers) {
        compat::Machine changed = machine;
        changed.set_driver(driver);
        if (driver.major() == 0 || driver > *machine.driver || judge_branch(changed).refused()) continue;
        // A first driver should be a new one, whatever the oldest that knows the card.
        const Version named = trial.finding().id == FindingId::driver_missing ? Version{} : driver;
        const Plan plan{.driver = PlannedTool{.version = driver, .install = true},
                        .stages = {solve::driver_stage(trial.snapshot(), named)}};
        if (auto fix = trial.attempt(plan)) return fix;
    }
    return std::nullopt;
}

bool wants_driver_fix(const Finding& finding) {
    const bool about_age = finding.id == FindingId::driver_too_old || finding.id == FindingId::ptx_too_new_for_driver ||
                           finding.id == FindingId::driver_too_new_for_gpu;
    return about_age || (finding.id == FindingId::driver_missing && finding.fixes.empty());
}

bool may_be_torch_extension(const Trial& trial) {
    const Package* package = trial.package();
    const auto is_torchs = [](const Library& library) {
        return catalog::is_of_kind(library.name, catalog::Component::Kind::torch);
    };
    return package == nullptr || package->binaries.empty() ||
           trial.snapshot().main_environment()->find("torch") != nullptr ||
           std::ranges::any_of(package->binaries,
                               [&](const Binary& binary) { return std::ranges::any_of(binary.libraries, is_torchs); });
}

// When no change can be tried against the rules: what the planner has left, or how to find out more.
std::vector<Fix> advice_for(const Trial& trial) {
    const Finding& finding = trial.finding();
    const compat::Machine machine = compat::machine_of(trial.snapshot());
    const std::vector<Argument> facts{{"name", finding.subject},
                                      {"capabilities", join(capability_texts(machine), ";")}};
    if (const std::string path = trial.foreign_library(); !path.empty()) {
        return {{.summary = {"fixes.foreign-library", {{"name", finding.subject}, {"path", path}}}}};
    }
    const auto wish = solve::parse_wish(trial.package() == nullptr ? "" : finding.subject);
    if (wish && !wish->family.empty() && !machine.gpus.empty()) {
        const solve::Outcome outcome = solve::solve(trial.snapshot(), {.wishes = {*wish}});
        if (!outcome.plan && !outcome.diagnosis.findings.front().fixes.empty())
            return outcome.diagnosis.findings.front().fixes;
    }
    if (name_of(finding.id).starts_with("gpu-too-") && !machine.gpus.empty()) {
        if (may_be_torch_extension(trial)) return {{.summary = {"fixes.rebuild", facts}}};
        return {{.summary = {"fixes.recompile",
                             {{"name", finding.subject},
                              {"options", join(solve::gencode_options(machine.capabilities()), " ")}}}}};
    }
    if (!trial.snapshot().complete) return {};
    if (wish && !wish->family.empty()) return {{.summary = {"fixes.run-plan", facts}}};
    if (wish)
        return {
            {.summary = {finding.id == FindingId::driver_too_old ? "fixes.older-cuda" : "fixes.other-release", facts}}};
    const bool toolkit = finding.layer == Layer::toolkit;
    return {{.summary = Message{toolkit ? "fixes.run-plan-cuda" : "fixes.run-test"}}};
}

// The rules write their own repairs as pip commands. To be carried out, those need a plan as well.
void adopt_pip_command(const Trial& trial, Fix& fix) {
    const PythonEnvironment* environment = trial.snapshot().main_environment();
    if (fix.plan || fix.scope != Fix::Scope::package || fix.actions.empty() || environment == nullptr) return;
    const auto& command = std::get<Manual>(fix.actions.front()).command;
    if (!is_among("pip", command)) return;
    Plan plan{
        .python = environment->version, .environment = environment->prefix, .interpreter = environment->interpreter};
    for (auto argument = std::ranges::find(command, "install"); argument != command.end(); ++argument) {
        const auto wish = solve::parse_wish(*argument);
        if (!wish || wish->name.empty() || *argument == "install" || *(argument - 1) == "--python") continue;
        plan.packages.push_back({.name = wish->name, .requirement = *argument});
        if (environment->find(wish->name) != nullptr) plan.removals.push_back(wish->name);
    }
    fix.plan = std::make_shared<Plan>(std::move(plan));
}

void attach_to(const Trial& trial, Finding& finding) {
    finding.fixes = tried_repairs(trial);
    for (auto& fix : finding.fixes) adopt_pip_command(trial, fix);
    const bool has_direct_repair =
        std::ranges::any_of(finding.fixes, [](const Fix& fix) { return fix.scope != Fix::Scope::manual; });
    std::vector<Fix> added;
    if (!has_direct_repair) added = finding.layer == Layer::toolkit ? toolkit_fixes(trial) : package_fixes(trial);
    if (auto fix = wants_driver_fix(finding) ? driver_fix(trial) : std::nullopt) added.push_back(std::move(*fix));
    finding.fixes.insert(finding.fixes.begin(), added.begin(), added.end());
    std::ranges::stable_sort(finding.fixes, {}, &Fix::scope);
    if (finding.fixes.empty()) finding.fixes = advice_for(trial);
}

}  // namespace

void attach_fixes(const Snapshot& snapshot, std::vector<Finding>& findings) {
    const auto needs_fix = [](const Finding& finding) { return finding.severity != Severity::note; };
    if (std::ranges::none_of(findings, needs_fix)) return;
    const auto before = check::diagnose(snapshot).findings;
    for (auto& finding : findings) {
        if (needs_fix(finding)) attach_to(Trial(snapshot, finding, before), finding);
    }
}

}  // namespace cudafit::fix
