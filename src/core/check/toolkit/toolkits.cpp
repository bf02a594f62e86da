
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/check/checks.hpp"
#include "core/check/toolkit/toolkit_severity.hpp"
#include "core/compat/toolkit.hpp"

namespace cudafit::check {
namespace {

Finding toolkit_fault(FindingId id, Message message, std::vector<Evidence> evidence = {}) {
    return {.id = id,
            .layer = Layer::toolkit,
            .subject = "toolkit",
            .message = std::move(message),
            .evidence = std::move(evidence)};
}

Finding toolkit_note(FindingId id, Message message) {
    return make_note(id, Layer::toolkit, "toolkit", std::move(message));
}

Version release_of(const Toolkit& toolkit) { return toolkit.version ? toolkit.version->first(2) : Version{}; }

Evidence found_toolkit(const Toolkit& toolkit) {
    return Evidence::found({"toolkit.cuda", {{"version", release_of(toolkit)}}},
                           toolkit.root.empty() ? toolkit.source : toolkit.root);
}

Fix set_variable(const std::string& name, const std::string& value) {
    return {.scope = Fix::Scope::variable, .actions = {ChangeVariable::set(name, value)}};
}

void check_home_variables(const Snapshot& snapshot, std::vector<Finding>& findings) {
    const Toolkit* on_path = snapshot.toolkit_selected_by("PATH");
    for (const std::string name : {"CUDA_HOME", "CUDA_PATH"}) {
        const std::string value = value_of(snapshot.software.variables, name).value_or("");
        const Toolkit* named = snapshot.toolkit_selected_by(name);
        Finding finding;
        if (!value.empty() && named == nullptr && snapshot.complete) {
            finding = toolkit_fault(FindingId::toolkit_missing, {"toolkit.variable-names-none", {{"name", name}}},
                                    {Evidence::found({"variables.setting", {{"name", name}, {"value", value}}})});
        } else if (named != nullptr && on_path != nullptr && named->version && on_path->version &&
                   release_of(*named) != release_of(*on_path)) {
            finding =
                toolkit_fault(FindingId::toolkit_selection_conflict,
                              {"toolkit.conflict",
                               {{"name", name}, {"named", release_of(*named)}, {"on_path", release_of(*on_path)}}},
                              {found_toolkit(*on_path), found_toolkit(*named)});
        } else {
            continue;
        }
        const Toolkit* selected = snapshot.selected_toolkit();
        finding.subject = name;
        finding.fixes = {selected != nullptr
                             ? set_variable(name, selected->root)
                             : Fix{.scope = Fix::Scope::variable, .actions = {ChangeVariable::unset(name)}}};
        add_toolkit_finding(snapshot, ToolkitFault::hinders, std::move(finding), findings);
        // Two toolkits side by side build well enough as long as one of them is used throughout.
        if (named != nullptr) findings.back().severity = Severity::warning;
    }
}

void check_selection(const Snapshot& snapshot, const Toolkit& selected, std::vector<Finding>& findings) {
    const Toolkit* linked = snapshot.toolkit_selected_by("symlink");
    if (linked != nullptr && linked->version && selected.version && release_of(*linked) != release_of(selected)) {
        findings.push_back(toolkit_note(
            FindingId::toolkit_selection_conflict,
            {"toolkit.symlink-differs", {{"linked", release_of(*linked)}, {"selected", release_of(selected)}}}));
    }
    const bool installed_for_compiling =
        !selected.nvcc.empty() && selected.origin != Origin::pip && selected.origin != Origin::conda;
    if (snapshot.complete && installed_for_compiling && !is_among("PATH", selected.selected_by)) {
        findings.push_back(toolkit_note(
            FindingId::toolkit_not_on_path,
            {"toolkit.not-on-path", {{"version", release_of(selected)}, {"folder", parent_path(selected.nvcc)}}}));
    }
}

void check_toolkit_targets(const Snapshot& snapshot, const compat::Machine& machine, const Toolkit& toolkit,
                           std::vector<Finding>& findings) {
    std::vector<Capability> judged;
    for (const auto& gpu : machine.gpus) {
        const compat::Verdict verdict = compat::judge_target(*toolkit.version, gpu);
        if (verdict.answer <= compat::Answer::unknown || is_among(*gpu.capability, judged)) continue;
        judged.push_back(*gpu.capability);
        const bool too_new = verdict.id == FindingId::toolkit_too_new_for_gpu;
        const std::vector<Argument> facts{{"version", release_of(toolkit)},
                                          {"gpu", gpu_subject(gpu)},
                                          {"capability", gpu.capability->text()},
                                          {"limit", *verdict.limit}};
        Finding finding = toolkit_fault(
            verdict.id, {too_new ? "toolkit.too-new" : "toolkit.too-old", facts},
            {found_toolkit(toolkit), Evidence::needs({too_new ? "toolkit.at-most" : "toolkit.at-least", facts})});
        ToolkitFault fault =
            too_new && gpu.capability == machine.capabilities().back() ? ToolkitFault::fatal : ToolkitFault::hinders;
        if (verdict.degraded()) {
            fault = ToolkitFault::limits;
            finding.message = verdict.reason;
        } else if (!too_new) {
            finding.evidence.push_back(Evidence::note(Message{"toolkit.ptx-still-runs"}));
        }
        add_toolkit_finding(snapshot, fault, std::move(finding), findings);
    }
}

Finding toolkit_beyond_system(const compat::Verdict& verdict, const System& system, const Toolkit& toolkit) {
    Finding finding = toolkit_fault(verdict.id,
                                    {verdict.refused() ? "windows.toolkit-unsupported" : "windows.toolkit-unofficial",
                                     {{"cuda", release_of(toolkit)}, {"windows", *system.version}}},
                                    {Evidence::needs({"windows.toolkit-or-older", {{"cuda", *verdict.limit}}})});
    finding.severity = verdict.refused() ? Severity::error : Severity::warning;
    finding.subject = "CUDA " + release_of(toolkit).text();
    finding.fixes = {{.actions = {Manual::say({"windows.install-older-toolkit", {{"cuda", *verdict.limit}}})}}};
    return finding;
}

// All that the judge has against it but its targets.
void check_toolkit_runtime(const Snapshot& snapshot, const compat::Machine& machine, const Toolkit& toolkit,
                           std::vector<Finding>& findings) {
    const Driver& driver = snapshot.host.driver;
    const Version release = release_of(toolkit);
    const std::vector<Argument> facts{{"toolkit", release}, {"driver", machine.cuda.value_or(Version{}).first(2)}};
    if (machine.cuda > release && !driver.assumed)
        findings.push_back(toolkit_note(FindingId::versions_differ_harmlessly, {"toolkit.older-than-driver", facts}));

    for (const compat::Verdict& verdict : compat::toolkit_verdicts(release, machine, compat::Presence::installed)) {
        Finding finding = toolkit_fault(verdict.id, verdict.reason, {found_toolkit(toolkit)});
        if (verdict.id == FindingId::driver_too_old) {
            if (machine.cuda) finding.message = {"toolkit.driver-too-old", facts};
            if (driver.version)
                finding.evidence.push_back(
                    Evidence::found({"gpus.driver", {{"version", *driver.version}}}, driver.source));
            if (verdict.limit)
                finding.evidence.push_back(Evidence::needs({"toolkit.driver-at-least", {{"version", *verdict.limit}}}));
        }
        if (verdict.id == FindingId::minor_version_compatibility) {
            findings.push_back(toolkit_note(verdict.id, {"toolkit.newer-than-driver", facts}));
        } else if (verdict.id == FindingId::toolkit_too_new_for_system) {
            findings.push_back(toolkit_beyond_system(verdict, machine.system, toolkit));
        } else if (std::ranges::find(findings, verdict.id, &Finding::id) == findings.end() ||
                   verdict.id == FindingId::driver_too_old) {
            add_toolkit_finding(snapshot, verdict.refused() ? ToolkitFault::fatal : ToolkitFault::limits,
                                std::move(finding), findings);
        }
    }
}

// torch's extension builder takes CUDA_HOME's toolkit before PATH's, and refuses one of another major version.
void check_toolkit_framework(const Snapshot& snapshot, const Toolkit& selected, std::vector<Finding>& findings) {
    const Toolkit* named = snapshot.toolkit_selected_by("CUDA_HOME");
    const Toolkit& toolkit = named != nullptr && named->version ? *named : selected;
    const PythonEnvironment* environment = snapshot.main_environment();
    const Package* torch = environment == nullptr ? nullptr : environment->find("torch");
    if (torch == nullptr || !torch->cuda || compat::builds_extensions_of(*toolkit.version, *torch->cuda)) return;
    Finding finding =
        toolkit_fault(FindingId::toolkit_framework_mismatch,
                      {snapshot.building ? "toolkit.not-torchs" : "toolkit.not-torchs-harmless",
                       {{"toolkit", release_of(toolkit)}, {"torch", *torch->cuda}, {"major", torch->cuda->major()}}});
    finding.environment = environment->prefix;
    if (snapshot.building)
        finding.evidence = {found_toolkit(toolkit),
                            Evidence::needs({"toolkit.cuda", {{"version", *torch->cuda}}}, torch->source)};
    add_toolkit_finding(snapshot, ToolkitFault::latent, std::move(finding), findings);
}

}  // namespace

void check_toolkits(const Snapshot& snapshot, std::vector<Finding>& findings) {
    check_home_variables(snapshot, findings);
    const Toolkit* toolkit = snapshot.selected_toolkit();
    if (snapshot.complete && (toolkit == nullptr || toolkit->nvcc.empty())) {
        if (snapshot.building)
            add_toolkit_finding(snapshot, ToolkitFault::fatal,
                                toolkit_fault(FindingId::toolkit_missing, Message{"toolkit.missing"}), findings);
        return;
    }
    if (toolkit == nullptr || !toolkit->version) return;
    check_selection(snapshot, *toolkit, findings);
    const compat::Machine machine = compat::machine_of(snapshot.host);
    check_toolkit_targets(snapshot, machine, *toolkit, findings);
    check_toolkit_runtime(snapshot, machine, *toolkit, findings);
    check_toolkit_framework(snapshot, *toolkit, findings);
}

}  // namespace cudafit::check
