#include "core/solve/recipes/build_flags.hpp"

#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/solve/compose/system_steps.hpp"
#include "core/solve/recipes/build_pairing.hpp"
#include "core/solve/recipes/build_recipes.hpp"
#include "core/solve/search/jetson.hpp"
#include "core/solve/search/toolkit_choice.hpp"

namespace cudafit::solve {
namespace {

Finding build_remark(FindingId id, Severity severity, Message text) {
    return {.id = id, .severity = severity, .layer = Layer::toolkit, .subject = "toolkit", .message = std::move(text)};
}

// nvcc takes a compiler that lies beside it, as conda's and Debian's do, before the system's.
Snapshot as_nvcc_sees(Snapshot snapshot, const Pairing& pairing) {
    if (pairing.toolkit && pairing.toolkit->own_compiler) {
        for (auto& compiler : snapshot.software.compilers) compiler.is_default = false;
        snapshot.software.compilers.push_back(*pairing.toolkit->own_compiler);
        snapshot.software.compilers.back().is_default = true;
    }
    // A toolset whose C++ library refuses this toolkit stops the build with STL1002.
    for (const auto& studio : snapshot.host.windows.visual_studios) {
        for (const auto& toolset : studio.toolsets) {
            if (!compat::library_refuses(toolset, {.version = pairing.cuda})) continue;
            std::erase_if(snapshot.software.compilers,
                          [&](const Compiler& compiler) { return same_path(compiler.path, toolset.compiler); });
        }
    }
    return snapshot;
}

// vcvarsall.bat leaves its settings only in cmd.
Action compiler_prompt(const Snapshot& snapshot, const std::optional<PlannedTool>& chosen, Shell shell) {
    for (const auto& studio : snapshot.host.windows.visual_studios) {
        for (const auto& toolset : studio.toolsets) {
            if (!chosen || !same_path(toolset.compiler, chosen->location) || studio.vcvarsall.empty()) continue;
            std::vector<std::string> command{studio.vcvarsall, "x64"};
            if (!toolset.is_default) command.push_back("-vcvars_ver=" + toolset.version.first(2).text());
            if (shell == Shell::cmd) return Manual::run(std::move(command));
            return Manual::say({"flags.start-from-cmd", {{"command", command_line(command, Shell::cmd)}}});
        }
    }
    return Manual::say(Message{"flags.native-tools-prompt"});
}

void describe_tools(BuildFlags& flags, const System& system, const Pairing& pairing) {
    flags.toolkit = {
        .version = pairing.cuda, .install = !pairing.toolkit, .location = pairing.toolkit ? pairing.toolkit->root : ""};
    if (flags.toolkit.install) flags.preparations.push_back(toolkit_stage(system, pairing.cuda));
    if (!pairing.cudnn_version) return;
    flags.cudnn = {.version = *pairing.cudnn_version,
                   .install = !pairing.cudnn,
                   .location = pairing.cudnn ? pairing.cudnn->library : ""};
    if (flags.cudnn->install) flags.preparations.push_back(cudnn_stage(system, *pairing.cudnn_version, pairing.cuda));
}

void remark_on_toolkit(const Snapshot& snapshot, const BuildRequest& request, const Pairing& pairing,
                       std::vector<Finding>& findings) {
    const Machine machine = machine_of(snapshot);
    const Toolkit* selected = snapshot.selected_toolkit();
    if (!pairing.toolkit) {
        const char* key =
            request.cuda ? "flags.assumed-asked" : (snapshot.complete ? "flags.assumed" : "flags.assumed-elsewhere");
        findings.push_back(build_remark(FindingId::toolkit_assumed, Severity::note, {key, {{"cuda", pairing.cuda}}}));
    } else if (!request.cuda && selected != nullptr && selected->version && selected->root != pairing.toolkit->root) {
        findings.push_back(
            build_remark(FindingId::other_toolkit_chosen, Severity::note,
                         {"flags.other-toolkit", {{"cuda", pairing.cuda}, {"selected", selected->version->first(2)}}}));
    }
    for (const Verdict& verdict : toolkit_verdicts(pairing.cuda, machine, pairing.presence())) {
        if (verdict.id == FindingId::minor_version_compatibility) {
            findings.push_back(
                build_remark(verdict.id, Severity::note,
                             {"flags.minor-compatible", {{"cuda", pairing.cuda}, {"driver", *machine.driver}}}));
        } else if (verdict.id != FindingId::toolkit_too_old_for_gpu) {
            findings.push_back(build_remark(verdict.id, Severity::warning, verdict.reason));
        }
    }
    if (const Verdict verdict = judge_forward_compatibility(machine); verdict.degraded())
        findings.push_back(build_remark(verdict.id, Severity::note, verdict.reason));
    for (const auto& gpu : machine.gpus) {
        if (is_among(*gpu.capability, pairing.targets)) continue;
        findings.push_back(build_remark(FindingId::built_for_family, Severity::note,
                                        {"flags.family-code", {{"gpu", compat::gpu_label(gpu)}}}));
    }
    if (snapshot.host.driver.assumed && machine.driver && jetson_of(machine) == nullptr) {
        findings.push_back(build_remark(FindingId::driver_assumed, Severity::note,
                                        {"flags.driver-assumed", {{"driver", *machine.driver}}}));
    }
    if (pairing.beyond_tables)
        findings.push_back(build_remark(FindingId::version_unknown, Severity::note, Message{"flags.beyond-tables"}));
}

void remark_on_project(const BuildRequest& request, const Pairing& pairing, std::vector<Finding>& findings) {
    if (request.project == Project::opencv && !pairing.cudnn_version) {
        findings.push_back(build_remark(FindingId::cudnn_unavailable, Severity::warning, Message{"flags.no-cudnn"}));
    }
    if (request.project == Project::llama_cpp)
        findings.push_back(build_remark(FindingId::older_checkout, Severity::note, Message{"flags.old-llama"}));
    if (request.project != Project::torch_extension) return;
    if (!pairing.torch || !pairing.torch->cuda) {
        findings.push_back(build_remark(FindingId::torch_unknown, Severity::warning, Message{"flags.torch-unknown"}));
        return;
    }
    if (pairing.torch->folder.empty() && pairing.torch->version != request.version) {
        findings.push_back(build_remark(FindingId::torch_assumed, Severity::note,
                                        {"flags.torch-assumed", {{"version", pairing.torch->version}}}));
    }
    if (pairing.torch->cuda->first(2) != pairing.cuda) {
        findings.push_back(build_remark(
            FindingId::toolkit_minor_differs, Severity::note,
            {"flags.torch-other-minor", {{"built", pairing.torch->cuda->first(2)}, {"cuda", pairing.cuda}}}));
    }
}

Finding compiler_finding(const Snapshot& snapshot, const Pairing& pairing, const PlannedTool& compiler) {
    const bool none = snapshot.software.compilers.empty();
    Finding finding =
        build_remark(none ? FindingId::host_compiler_missing : FindingId::host_compiler_unsupported,
                     pairing.toolkit ? Severity::error : Severity::warning,
                     {none ? "flags.no-compiler" : "flags.no-accepted-compiler", {{"cuda", pairing.cuda}}});
    finding.fixes.push_back(compiler_stage(snapshot.host.system, compiler, pairing.cuda));
    return finding;
}

}  // namespace

FlagsOutcome build_flags(const Snapshot& snapshot, const BuildRequest& request) {
    const std::string& project = project_names().at(static_cast<std::size_t>(request.project));
    FlagsOutcome outcome;
    auto& findings = outcome.diagnosis.findings;
    const auto pairing = choose_pairing(snapshot, request);
    if (!pairing) {
        findings.push_back(build_remark(pairing.error().id, Severity::error, pairing.error().reason));
        findings.back().subject = project;
        findings.back().fixes = other_pairings(snapshot, request);
        return outcome;
    }

    const Snapshot seen = as_nvcc_sees(snapshot, *pairing);
    BuildFlags flags{.project = project,
                     .version = pairing->version,
                     .gpus = machine_of(snapshot).gpus,
                     .targets = pairing->targets,
                     .compiler = choose_compiler(seen, pairing->cuda),
                     .torch = pairing->torch ? pairing->torch->version : ""};
    describe_tools(flags, snapshot.host.system, *pairing);
    if (const auto jetpack = jetpack_of(machine_of(snapshot)); jetpack && !flags.preparations.empty())
        flags.preparations = {jetpack_stage(*jetpack)};
    if (snapshot.host.system.is_windows())
        flags.steps.push_back(compiler_prompt(snapshot, flags.compiler, request.shell));
    write_recipe(flags, snapshot, request, *pairing, host_compiler_to_name(seen, pairing->cuda, flags.compiler));

    if (snapshot.complete && flags.compiler && flags.compiler->install)
        findings.push_back(compiler_finding(snapshot, *pairing, *flags.compiler));
    remark_on_toolkit(snapshot, request, *pairing, findings);
    remark_on_project(request, *pairing, findings);
    sort_findings(findings);
    outcome.diagnosis.undecided = pairing->beyond_tables;
    outcome.flags = std::move(flags);
    return outcome;
}

}  // namespace cudafit::solve
