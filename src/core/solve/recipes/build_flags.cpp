#include "core/solve/recipes/build_flags.hpp"

#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/solve/compose/compose.hpp"
#include "core/solve/recipes/build_pairing.hpp"

namespace cudafit::solve {
namespace {

std::string letters_of(std::string_view name) {
    std::string letters = lower(name);
    std::erase_if(letters, [](char character) { return !is_letter(character); });
    return letters;
}

Finding& remark(std::vector<Finding>& findings, FindingId id, Message text, Severity severity = Severity::note) {
    return findings.emplace_back(Finding{
        .id = id, .severity = severity, .layer = Layer::toolkit, .subject = "toolkit", .message = std::move(text)});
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
        remark(findings, FindingId::toolkit_assumed, {key, {{"cuda", pairing.cuda}}});
    } else if (!request.cuda && selected != nullptr && selected->version && selected->root != pairing.toolkit->root) {
        remark(findings, FindingId::other_toolkit_chosen,
               {"flags.other-toolkit", {{"cuda", pairing.cuda}, {"selected", selected->version->first(2)}}});
    }
    for (const Verdict& verdict : toolkit_verdicts(pairing.cuda, machine, pairing.presence())) {
        if (verdict.id == FindingId::minor_version_compatibility) {
            remark(findings, verdict.id,
                   {"flags.minor-compatible", {{"cuda", pairing.cuda}, {"driver", *machine.driver}}});
        } else if (verdict.id != FindingId::toolkit_too_old_for_gpu) {
            remark(findings, verdict.id, verdict.reason, Severity::warning);
        }
    }
    if (const Verdict verdict = judge_forward_compatibility(machine); verdict.degraded())
        remark(findings, verdict.id, verdict.reason);
    for (const auto& gpu : machine.gpus) {
        if (is_among(*gpu.capability, pairing.targets)) continue;
        remark(findings, FindingId::built_for_family, {"flags.family-code", {{"gpu", compat::gpu_label(gpu)}}});
    }
    if (snapshot.host.driver.assumed && machine.driver && jetson_of(machine) == nullptr) {
        remark(findings, FindingId::driver_assumed, {"flags.driver-assumed", {{"driver", *machine.driver}}});
    }
    if (pairing.beyond_tables) remark(findings, FindingId::version_unknown, Message{"flags.beyond-tables"});
}

void remark_on_project(const BuildRequest& request, const Pairing& pairing, std::vector<Finding>& findings) {
    if (request.project == Project::opencv && !pairing.cudnn_version) {
        remark(findings, FindingId::cudnn_unavailable, Message{"flags.no-cudnn"}, Severity::warning);
    }
    if (request.project == Project::llama_cpp) remark(findings, FindingId::older_checkout, Message{"flags.old-llama"});
    if (request.project != Project::torch_extension) return;
    if (!pairing.torch || !pairing.torch->cuda) {
        remark(findings, FindingId::torch_unknown, Message{"flags.torch-unknown"}, Severity::warning);
        return;
    }
    if (pairing.torch->folder.empty() && pairing.torch->version != request.version) {
        remark(findings, FindingId::torch_assumed, {"flags.torch-assumed", {{"version", pairing.torch->version}}});
    }
    if (pairing.torch->cuda->first(2) != pairing.cuda) {
        remark(findings, FindingId::toolkit_minor_differs,
               {"flags.torch-other-minor", {{"built", pairing.torch->cuda->first(2)}, {"cuda", pairing.cuda}}});
    }
}

}  // namespace

const std::vector<std::string>& project_names() {
    static const std::vector<std::string> names{"opencv",          "llama.cpp", "llama-cpp-python",
                                                "torch-extension", "cmake",     "nvcc"};
    return names;
}

Result<BuildRequest> parse_build_request(std::string_view text) {
    text = trim(text);
    const auto name = text.substr(0, text.find_first_of("=@ 0123456789<>~!"));
    const auto& names = project_names();
    const auto known = std::ranges::find(names, letters_of(name), letters_of);
    if (known == names.end()) return fail("flags.unknown-project", {{"name", text}, {"names", names}});

    BuildRequest request{.project = static_cast<Project>(known - names.begin())};
    auto version = text.substr(name.size());
    if (version.empty()) return request;
    const bool has_versions = request.project == Project::opencv || request.project == Project::llama_cpp_python ||
                              request.project == Project::torch_extension;
    if (!has_versions) return fail("flags.takes-no-version", {{"name", *known}});
    version.remove_prefix(std::min(version.find_first_not_of("=@ v"), version.size()));
    const auto release = Version::parse(version);
    const auto is_plain = [](char c) { return is_digit(c) || is_letter(c) || c == '.' || c == '+'; };
    if (!release || release->size() < 2 || !std::ranges::all_of(version, is_plain)) {
        return fail("flags.bad-version", {{"text", text}});
    }
    // opencv-python's 4.9.0.80 is OpenCV's 4.9.0, and tags have three parts.
    const Version tag{release->major(), release->minor(), release->patch()};
    request.version = request.project == Project::opencv ? tag.text() : std::string(version);
    return request;
}

FlagsOutcome build_flags(const Snapshot& snapshot, const BuildRequest& request) {
    const std::string& project = project_names().at(static_cast<std::size_t>(request.project));
    FlagsOutcome outcome;
    auto& findings = outcome.diagnosis.findings;
    const auto pairing = choose_pairing(snapshot, request);
    if (!pairing) {
        Finding& refusal = remark(findings, pairing.error().id, pairing.error().reason, Severity::error);
        refusal.subject = project;
        refusal.fixes = other_pairings(snapshot, request);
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

    if (snapshot.complete && flags.compiler && flags.compiler->install) {
        const bool none = snapshot.software.compilers.empty();
        Finding& lack = remark(findings, none ? FindingId::host_compiler_missing : FindingId::host_compiler_unsupported,
                               {none ? "flags.no-compiler" : "flags.no-accepted-compiler", {{"cuda", pairing->cuda}}},
                               pairing->toolkit ? Severity::error : Severity::warning);
        lack.fixes.push_back(compiler_stage(snapshot.host.system, *flags.compiler, pairing->cuda));
    }
    remark_on_toolkit(snapshot, request, *pairing, findings);
    remark_on_project(request, *pairing, findings);
    sort_findings(findings);
    outcome.diagnosis.undecided = pairing->beyond_tables;
    outcome.flags = std::move(flags);
    return outcome;
}

}  // namespace cudafit::solve
