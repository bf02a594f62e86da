#include "core/solve/review/source_rules.hpp"

#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/builds.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/compat/needs.hpp"
#include "core/solve/search/toolkit_choice.hpp"

namespace cudafit::solve {
namespace {

using projects::BuildFile;
using projects::Dialect;
using projects::PinSetting;
using projects::ToolkitSetting;

std::string location_of(const BuildFile& file, const projects::ScriptPlace& place) {
    return file.path + ":" + std::to_string(place.line);
}

bool is_conditional(const projects::ScriptPlace& place) {
    return place.reach == projects::Statement::Reach::conditional;
}

// A file may name a toolkit that is already there, or in an image with a glibc of its own.
Verdict judge_named_cuda(const Version& cuda, const Machine& machine) {
    return catalog::cuda_version(cuda) == nullptr ? Verdict{}
                                                  : judge_toolkit(cuda, machine, compat::Presence::installed);
}

bool is_installed(const ToolkitSetting& setting, const Snapshot& snapshot) {
    return std::ranges::any_of(snapshot.software.toolkits, [&](const Toolkit& toolkit) {
        if (!setting.cuda) return is_among("symlink", toolkit.selected_by) || is_inside(toolkit.root, "/opt/cuda");
        // The folder may be a link to a toolkit kept elsewhere, though not to a Python environment's.
        const bool private_copy = toolkit.origin == Origin::conda || toolkit.origin == Origin::pip;
        return !private_copy && (!toolkit.version || toolkit.version->first(2) == *setting.cuda);
    });
}

Verdict judge_folder(const ToolkitSetting& setting, const Snapshot& snapshot) {
    using Kind = ToolkitSetting::Kind;
    const bool windows = snapshot.host.system.is_windows();
    if (setting.kind == (windows ? Kind::linux_folder : Kind::windows_folder)) return {};
    if (snapshot.complete && setting.kind != Kind::image && !is_installed(setting, snapshot)) {
        if (setting.kind == Kind::searched) return {};
        return Verdict::refusal(FindingId::toolkit_missing, Message{"sources.folder-missing"});
    }
    return setting.cuda ? judge_named_cuda(*setting.cuda, machine_of(snapshot)) : Verdict{};
}

Fix toolkit_replacement(const ToolkitSetting& setting, const Machine& machine) {
    for (const auto& toolkit : machine.toolkits) {
        if (setting.kind == ToolkitSetting::Kind::image || judge_named_cuda(*toolkit.version, machine).refused())
            continue;
        return {.summary = {"sources.use-folder", {{"cuda", toolkit.version->first(2)}, {"root", toolkit.root}}}};
    }
    const auto suitable = suitable_toolkits(machine);
    if (suitable.empty() || machine.gpus.empty()) return {.summary = Message{"sources.use-any-toolkit"}};
    return {.summary = {"sources.use-toolkit", {{"cuda", suitable.front()}}}};
}

void judge_toolkits(const BuildFile& file, const Snapshot& snapshot, std::vector<Finding>& findings) {
    std::optional<Finding> finding;
    std::optional<Version> blamed;
    for (const auto& setting : file.settings.toolkits) {
        if (is_conditional(setting.place)) continue;
        const Verdict verdict = judge_folder(setting, snapshot);
        if (!verdict.refused()) continue;
        if (!finding) {
            finding = finding_at(file, setting.place, verdict.id, verdict.reason);
            finding->fixes.push_back(toolkit_replacement(setting, machine_of(snapshot)));
            // An old toolkit's PTX may still run, slowly.
            if (verdict.id == FindingId::toolkit_too_old_for_gpu) finding->severity = Severity::warning;
            blamed = setting.cuda;
        } else if (setting.cuda == blamed) {
            finding->evidence.push_back(evidence_at(file, setting.place));
        }
    }
    if (finding) findings.push_back(std::move(*finding));
}

// `degraded` only where the build must be compiled at load time.
Verdict judge_pin(const PinSetting& pin, const Machine& machine) {
    const auto* build = catalog::find_build(pin.package, pin.version, catalog::platform_of(machine.system));
    if (build != nullptr && !build->targets.empty()) {
        const Verdict verdict = judge(compat::needs_of(*build), machine);
        return verdict.refused() || verdict.id == FindingId::compiled_at_load ? verdict : Verdict{};
    }
    Verdict verdict = pin.cuda ? judge_named_cuda(*pin.cuda, machine) : Verdict{};
    if (verdict.id == FindingId::toolkit_too_old_for_gpu) verdict.id = FindingId::gpu_too_new_for_build;
    if (verdict.id == FindingId::toolkit_too_new_for_gpu) verdict.id = FindingId::gpu_too_old_for_build;
    return verdict.refused() ? verdict : Verdict{};
}

void judge_pins(const BuildFile& file, const Machine& machine, std::vector<Finding>& findings) {
    const auto& pins = file.settings.pins;
    std::optional<Finding> finding;
    std::vector<std::string> plan_command{"cudafit", "plan"};
    for (const auto& pin : pins) {
        const Verdict verdict = is_conditional(pin.place) ? Verdict{} : judge_pin(pin, machine);
        // A file that offers the same thing for several CUDA versions leaves the choice to the user.
        const auto is_alternative = [&](const PinSetting& other) {
            return other.package == pin.package && other.cuda != pin.cuda &&
                   judge_pin(other, machine).answer == compat::Answer::yes;
        };
        if (verdict.answer == compat::Answer::yes || std::ranges::any_of(pins, is_alternative)) continue;
        if (!catalog::family_of(pin.package).empty()) add_once(plan_command, pin.package);
        if (finding) {
            finding->evidence.push_back(evidence_at(file, pin.place));
            continue;
        }
        finding = finding_at(file, pin.place, verdict.id, verdict.reason);
        if (verdict.degraded()) finding->severity = Severity::warning;
    }
    if (!finding) return;
    if (plan_command.size() == 2) plan_command.emplace_back("torch");
    finding->fixes.push_back({.summary = Message{"sources.plan-instead"}, .actions = {Manual::run(plan_command)}});
    findings.push_back(std::move(*finding));
}

}  // namespace

Evidence evidence_at(const BuildFile& file, const projects::ScriptPlace& place) {
    return Evidence::found(Message::verbatim(place.text), location_of(file, place));
}

Finding finding_at(const BuildFile& file, const projects::ScriptPlace& place, FindingId id, Message problem) {
    const bool certain = place.reach == projects::Statement::Reach::always && !file.peripheral;
    return {.id = id,
            .severity = certain ? Severity::error : Severity::warning,
            .layer = Layer::program,
            .subject = location_of(file, place),
            .message = {"sources.at", {{"place", location_of(file, place)}, {"problem", std::move(problem)}}},
            .evidence = {evidence_at(file, place)}};
}

std::vector<Finding> judge_build_files(const std::vector<BuildFile>& files, const Snapshot& snapshot) {
    const Machine machine = machine_of(snapshot);
    std::vector<Finding> findings;
    for (const auto& file : files) {
        const bool for_windows = file.dialect == Dialect::batch || file.dialect == Dialect::msbuild;
        if (for_windows && !snapshot.host.system.is_windows()) continue;
        judge_architectures(file, snapshot, findings);
        judge_toolkits(file, snapshot, findings);
        judge_pins(file, machine, findings);
    }
    sort_findings(findings);
    return findings;
}

}  // namespace cudafit::solve
