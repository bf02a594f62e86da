#include "core/base/strings.hpp"
#include "core/check/windows/checks.hpp"
#include "core/compat/toolkit.hpp"

namespace cudafit::check::windows {
namespace {

// vcvarsall.bat cannot change the variables of PowerShell, so it opens a cmd of its own in both shells.
std::optional<Fix> switch_toolset(const Snapshot& snapshot, const Toolkit& toolkit) {
    for (const VisualStudio& studio : snapshot.host.windows.visual_studios) {
        for (const Toolset& toolset : studio.toolsets) {
            if (!compat::go_together(toolset, toolkit)) continue;
            const Version series = toolset.version.first(2);
            std::vector<std::string> command{"cmd", "/k", "call", studio.vcvarsall, "x64"};
            if (!toolset.is_default) command.push_back("-vcvars_ver=" + series.text());
            return Fix{
                .summary = {"windows.use-toolset", {{"toolset", series}, {"studio", studio.name}}},
                .actions = {Manual::run(command), Manual::say({"windows.toolset-for-tools", {{"toolset", series}}})}};
        }
    }
    return std::nullopt;
}

void check_library_floor(const Snapshot& snapshot, const Toolkit& toolkit, Findings& findings) {
    const Compiler* compiler = snapshot.compiler_for(toolkit);
    if (compiler == nullptr || find_by(findings, &Finding::id, FindingId::host_compiler_unsupported) != nullptr) return;
    for (const VisualStudio& studio : snapshot.host.windows.visual_studios) {
        for (const Toolset& toolset : studio.toolsets) {
            if (toolset.compiler != compiler->path || !compat::library_refuses(toolset, toolkit)) continue;
            const Message message{"windows.stl-refuses",
                                  {{"toolset", toolset.version.first(2)}, {"cuda", release_of(toolkit)}}};
            Draft finding = about_compiler.error(FindingId::host_compiler_unsupported, message);
            finding.needs({"windows.toolkit-or-newer", {{"cuda", *toolset.min_cuda}}}, "yvals_core.h")
                .instruct(Message{"windows.add-older-toolset"});
            add_toolkit_finding(snapshot, ToolkitFault::hinders, std::move(finding), findings);
        }
    }
}

void check_integration(const Snapshot& snapshot, const Toolkit& toolkit, Findings& findings) {
    const std::string extensions = folders_of(snapshot, toolkit.root).msbuild_extensions;
    // Toolkits from conda and pip are not meant for MSBuild.
    if (extensions.empty() && toolkit.origin != Origin::installer) return;
    bool newest = true;
    for (const VisualStudio& studio : snapshot.host.windows.visual_studios) {
        const auto suits = [&](const Toolset& toolset) { return compat::go_together(toolset, toolkit); };
        if (std::ranges::none_of(studio.toolsets, suits)) continue;
        // CMake takes the newest.
        const ToolkitFault fault = newest ? ToolkitFault::hinders : ToolkitFault::latent;
        newest = false;
        if (is_among(toolkit.version->first(2), studio.integrated_cuda)) continue;
        const std::string cuda = release_of(toolkit);
        Draft finding = Topic{Layer::toolkit, studio.name}.error(
            FindingId::vs_integration_missing,
            {"windows.integration-missing", {{"studio", studio.name}, {"cuda", cuda}}});
        finding.needs({"windows.files-in", {{"files", "CUDA " + cuda + ".props"}, {"folder", studio.customizations}}});
        const Fix reinstall{.actions = {Manual::say({"windows.reinstall-integration", {{"cuda", cuda}}})}};
        finding.offer(extensions.empty() ? reinstall : copy_files(extensions, studio.customizations));
        add_toolkit_finding(snapshot, fault, std::move(finding), findings);
    }
}

}  // namespace

void check_visual_studio(const Snapshot& snapshot, Findings& findings) {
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
