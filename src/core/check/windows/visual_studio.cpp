#include "core/base/strings.hpp"
#include "core/check/toolkit/toolkit_severity.hpp"
#include "core/check/windows/checks.hpp"
#include "core/compat/toolkit.hpp"

namespace cudafit::check::windows {
namespace {

// vcvarsall.bat cannot change the variables of PowerShell, so it opens a cmd of its own in both shells.
std::optional<Fix> switch_toolset(const Snapshot& snapshot, const Toolkit& toolkit) {
    for (const VisualStudio& studio : snapshot.host.windows.visual_studios) {
        for (const Toolset& toolset : studio.toolsets) {
            if (!compat::go_together(toolset, toolkit)) continue;
            std::vector<std::string> command{"cmd", "/k", "call", studio.vcvarsall, "x64"};
            if (!toolset.is_default) command.push_back("-vcvars_ver=" + toolset.version.first(2).text());
            return Fix{
                .summary = {"windows.use-toolset", {{"toolset", toolset.version.first(2)}, {"studio", studio.name}}},
                .actions = {Manual::run(command),
                            Manual::say({"windows.toolset-for-tools", {{"toolset", toolset.version.first(2)}}})}};
        }
    }
    return std::nullopt;
}

void check_library_floor(const Snapshot& snapshot, const Toolkit& toolkit, std::vector<Finding>& findings) {
    const Compiler* compiler = snapshot.compiler_for(toolkit);
    if (compiler == nullptr || find_by(findings, &Finding::id, FindingId::host_compiler_unsupported) != nullptr) return;
    for (const VisualStudio& studio : snapshot.host.windows.visual_studios) {
        for (const Toolset& toolset : studio.toolsets) {
            if (toolset.compiler != compiler->path || !compat::library_refuses(toolset, toolkit)) continue;
            add_toolkit_finding(snapshot, ToolkitFault::hinders,
                                {.id = FindingId::host_compiler_unsupported,
                                 .subject = "compiler",
                                 .message = {"windows.stl-refuses",
                                             {{"toolset", toolset.version.first(2)}, {"cuda", release_of(toolkit)}}},
                                 .evidence = {Evidence::needs(
                                     {"windows.toolkit-or-newer", {{"cuda", *toolset.min_cuda}}}, "yvals_core.h")},
                                 .fixes = {instruction(Message{"windows.add-older-toolset"})}},
                                findings);
        }
    }
}

void check_integration(const Snapshot& snapshot, const Toolkit& toolkit, std::vector<Finding>& findings) {
    const std::string extensions = folders_of(snapshot, toolkit.root).msbuild_extensions;
    // Toolkits from conda and pip are not meant for MSBuild.
    if (extensions.empty() && toolkit.origin != Origin::installer) return;
    bool newest = true;
    for (const VisualStudio& studio : snapshot.host.windows.visual_studios) {
        if (std::ranges::none_of(studio.toolsets,
                                 [&](const Toolset& toolset) { return compat::go_together(toolset, toolkit); }))
            continue;
        // CMake takes the newest.
        const ToolkitFault fault = newest ? ToolkitFault::hinders : ToolkitFault::latent;
        newest = false;
        if (is_among(toolkit.version->first(2), studio.integrated_cuda)) continue;
        add_toolkit_finding(
            snapshot, fault,
            {.id = FindingId::vs_integration_missing,
             .subject = studio.name,
             .message = {"windows.integration-missing", {{"studio", studio.name}, {"cuda", release_of(toolkit)}}},
             .evidence = {Evidence::needs(
                 {"windows.files-in",
                  {{"files", "CUDA " + release_of(toolkit) + ".props"}, {"folder", studio.customizations}}})},
             .fixes = {extensions.empty()
                           ? instruction({"windows.reinstall-integration", {{"cuda", release_of(toolkit)}}})
                           : copy_files(extensions, studio.customizations)}},
            findings);
    }
}

}  // namespace

void check_visual_studio(const Snapshot& snapshot, std::vector<Finding>& findings) {
    const Toolkit* toolkit = snapshot.selected_toolkit();
    if (toolkit == nullptr || toolkit->nvcc.empty() || !toolkit->version) return;
    check_library_floor(snapshot, *toolkit, findings);
    for (Finding& finding : findings) {
        if (finding.id != FindingId::host_compiler_unsupported) continue;
        if (const auto fix = switch_toolset(snapshot, *toolkit)) finding.fixes.insert(finding.fixes.begin(), *fix);
    }
    check_integration(snapshot, *toolkit, findings);
}

}  // namespace cudafit::check::windows
