#include <algorithm>

#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/known_packages.hpp"
#include "core/check/checks.hpp"
#include "core/compat/toolkit.hpp"

namespace cudafit::check {
namespace {

bool uses_wheels(const Snapshot& snapshot) {
    const auto is_framework = [](const Package& package) {
        const auto* known = catalog::known_package(package.name);
        // Numba's wheel brings no CUDA.
        return (known != nullptr && known->is_framework && package.name != "numba") || package.gpu_build == true;
    };
    return std::ranges::any_of(snapshot.software.environments, [&](const PythonEnvironment& environment) {
        return std::ranges::any_of(environment.packages, is_framework);
    });
}

// Someone who has made an environment is on the way to wheels.
bool has_own_environment(const Snapshot& snapshot) {
    using Kind = PythonEnvironment::Kind;
    const PythonEnvironment* environment = snapshot.main_environment();
    return environment != nullptr &&
           (environment->kind == Kind::venv || environment->kind == Kind::uv || environment->kind == Kind::conda);
}

// Any but `limits` is an error while something is being built. Otherwise only a fatal one is, and only for someone who
// has put the toolkit on PATH and shows no sign of using wheels.
Severity toolkit_severity(const Snapshot& snapshot, ToolkitFault fault) {
    if (fault == ToolkitFault::limits) return Severity::warning;
    if (snapshot.building) return Severity::error;
    if (fault == ToolkitFault::latent) return Severity::note;
    const bool is_all_there_is = snapshot.complete && !snapshot.host.gpus.empty() &&
                                 snapshot.toolkit_selected_by("PATH") != nullptr && !uses_wheels(snapshot) &&
                                 !has_own_environment(snapshot);
    return fault == ToolkitFault::fatal && is_all_there_is ? Severity::error : Severity::warning;
}

Version release_of(const Toolkit& toolkit) { return toolkit.version ? toolkit.version->first(2) : Version{}; }

Evidence found_toolkit(const Toolkit& toolkit) {
    return Evidence::found({"toolkit.cuda", {{"version", release_of(toolkit)}}},
                           toolkit.root.empty() ? toolkit.source : toolkit.root);
}

void check_home_variables(const Snapshot& snapshot, Findings& findings) {
    const Toolkit* on_path = snapshot.toolkit_selected_by("PATH");
    for (const std::string name : {"CUDA_HOME", "CUDA_PATH"}) {
        const std::string value = setting_of(snapshot, name);
        const Toolkit* named = snapshot.toolkit_selected_by(name);
        const bool names_none = !value.empty() && named == nullptr && snapshot.complete;
        const bool differs = named != nullptr && on_path != nullptr && named->version && on_path->version &&
                             release_of(*named) != release_of(*on_path);
        if (!names_none && !differs) continue;
        Draft finding = Topic{Layer::toolkit, name}.error(FindingId::toolkit_missing,
                                                          {"toolkit.variable-names-none", {{"name", name}}});
        if (differs) {
            finding.id = FindingId::toolkit_selection_conflict;
            finding.message = {"toolkit.conflict",
                               {{"name", name}, {"named", release_of(*named)}, {"on_path", release_of(*on_path)}}};
            finding.with(found_toolkit(*on_path)).with(found_toolkit(*named));
        } else {
            finding.found({"variables.setting", {{"name", name}, {"value", value}}});
        }
        const Toolkit* selected = snapshot.selected_toolkit();
        const Action step =
            selected != nullptr ? ChangeVariable::set(name, selected->root) : ChangeVariable::unset(name);
        add_toolkit_finding(snapshot, ToolkitFault::hinders, finding.offer({Fix::Scope::variable, {}, {step}}),
                            findings);
        // Two toolkits side by side build well enough as long as one of them is used throughout.
        if (named != nullptr) findings.back().severity = Severity::warning;
    }
}

void check_selection(const Snapshot& snapshot, const Toolkit& selected, Findings& findings) {
    const Toolkit* linked = snapshot.toolkit_selected_by("symlink");
    const Version release = release_of(selected);
    if (linked != nullptr && linked->version && release_of(*linked) != release) {
        const Message message{"toolkit.symlink-differs", {{"linked", release_of(*linked)}, {"selected", release}}};
        findings.push_back(about_toolkit.note(FindingId::toolkit_selection_conflict, message));
    }
    const bool in_environment = selected.origin == Origin::pip || selected.origin == Origin::conda;
    if (!snapshot.complete || selected.nvcc.empty() || in_environment || is_among("PATH", selected.selected_by)) return;
    const Message message{"toolkit.not-on-path", {{"version", release}, {"folder", parent_path(selected.nvcc)}}};
    findings.push_back(about_toolkit.note(FindingId::toolkit_not_on_path, message));
}

void check_toolkit_targets(const Snapshot& snapshot, const compat::Machine& machine, const Toolkit& toolkit,
                           Findings& findings) {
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
        Draft finding = about_toolkit.error(verdict.id, {too_new ? "toolkit.too-new" : "toolkit.too-old", facts});
        finding.with(found_toolkit(toolkit)).needs({too_new ? "toolkit.at-most" : "toolkit.at-least", facts});
        ToolkitFault fault =
            too_new && gpu.capability == machine.capabilities().back() ? ToolkitFault::fatal : ToolkitFault::hinders;
        if (verdict.degraded()) {
            fault = ToolkitFault::limits;
            finding.message = verdict.reason;
        } else if (!too_new) {
            finding.note(Message{"toolkit.ptx-still-runs"});
        }
        add_toolkit_finding(snapshot, fault, std::move(finding), findings);
    }
}

Finding toolkit_beyond_system(const compat::Verdict& verdict, const System& system, const Version& release) {
    const Message message{verdict.refused() ? "windows.toolkit-unsupported" : "windows.toolkit-unofficial",
                          {{"cuda", release}, {"windows", *system.version}}};
    return Topic{Layer::toolkit, "CUDA " + release.text()}
        .finding(verdict.refused() ? Severity::error : Severity::warning, verdict.id, message)
        .needs({"windows.toolkit-or-older", {{"cuda", *verdict.limit}}})
        .instruct({"windows.install-older-toolkit", {{"cuda", *verdict.limit}}});
}

// All that the judge has against it but its targets.
void check_toolkit_runtime(const Snapshot& snapshot, const compat::Machine& machine, const Toolkit& toolkit,
                           Findings& findings) {
    const Driver& driver = snapshot.host.driver;
    const Version release = release_of(toolkit);
    const std::vector<Argument> facts{{"toolkit", release}, {"driver", machine.cuda.value_or(Version{}).first(2)}};
    if (machine.cuda > release && !driver.assumed)
        findings.push_back(
            about_toolkit.note(FindingId::versions_differ_harmlessly, {"toolkit.older-than-driver", facts}));

    for (const compat::Verdict& verdict : compat::toolkit_verdicts(release, machine, compat::Presence::installed)) {
        Draft finding = about_toolkit.error(verdict.id, verdict.reason).with(found_toolkit(toolkit));
        if (verdict.id == FindingId::driver_too_old) {
            if (machine.cuda) finding.message = {"toolkit.driver-too-old", facts};
            if (driver.version) finding.found({"gpus.driver", {{"version", *driver.version}}}, driver.source);
            if (verdict.limit) finding.needs({"toolkit.driver-at-least", {{"version", *verdict.limit}}});
        }
        if (verdict.id == FindingId::minor_version_compatibility) {
            findings.push_back(about_toolkit.note(verdict.id, {"toolkit.newer-than-driver", facts}));
        } else if (verdict.id == FindingId::toolkit_too_new_for_system) {
            findings.push_back(toolkit_beyond_system(verdict, machine.system, release));
        } else if (find_by(findings, &Finding::id, verdict.id) == nullptr || verdict.id == FindingId::driver_too_old) {
            add_toolkit_finding(snapshot, verdict.refused() ? ToolkitFault::fatal : ToolkitFault::limits,
                                std::move(finding), findings);
        }
    }
}

// torch's extension builder takes CUDA_HOME's toolkit before PATH's, and refuses one of another major version.
void check_toolkit_framework(const Snapshot& snapshot, const Toolkit& selected, Findings& findings) {
    const Toolkit* named = snapshot.toolkit_selected_by("CUDA_HOME");
    const Toolkit& toolkit = named != nullptr && named->version ? *named : selected;
    const PythonEnvironment* environment = snapshot.main_environment();
    const Package* torch = environment == nullptr ? nullptr : environment->find("torch");
    if (torch == nullptr || !torch->cuda || compat::builds_extensions_of(*toolkit.version, *torch->cuda)) return;
    Draft finding = about_toolkit.error(
        FindingId::toolkit_framework_mismatch,
        {snapshot.building ? "toolkit.not-torchs" : "toolkit.not-torchs-harmless",
         {{"toolkit", release_of(toolkit)}, {"torch", *torch->cuda}, {"major", torch->cuda->major()}}});
    finding.environment = environment->prefix;
    if (snapshot.building)
        finding.with(found_toolkit(toolkit)).needs({"toolkit.cuda", {{"version", *torch->cuda}}}, torch->source);
    add_toolkit_finding(snapshot, ToolkitFault::latent, std::move(finding), findings);
}

}  // namespace

void check_toolkits(const Snapshot& snapshot, Findings& findings) {
    check_home_variables(snapshot, findings);
    const Toolkit* toolkit = snapshot.selected_toolkit();
    if (snapshot.complete && (toolkit == nullptr || toolkit->nvcc.empty())) {
        if (snapshot.building)
            add_toolkit_finding(snapshot, ToolkitFault::fatal,
                                about_toolkit.error(FindingId::toolkit_missing, Message{"toolkit.missing"}), findings);
        return;
    }
    if (toolkit == nullptr || !toolkit->version) return;
    check_selection(snapshot, *toolkit, findings);
    const compat::Machine machine = compat::machine_of(snapshot.host);
    check_toolkit_targets(snapshot, machine, *toolkit, findings);
    check_toolkit_runtime(snapshot, machine, *toolkit, findings);
    check_toolkit_framework(snapshot, *toolkit, findings);
}

void add_toolkit_finding(const Snapshot& snapshot, ToolkitFault fault, Finding finding, Findings& findings) {
    finding.severity = toolkit_severity(snapshot, fault);
    if (finding.severity == Severity::warning && uses_wheels(snapshot))
        finding.evidence.push_back(Evidence::note(Message{"toolkit.only-for-compiling"}));
    findings.push_back(std::move(finding));
}

}  // namespace cudafit::check
