#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/check/windows/checks.hpp"

namespace cudafit::check::windows {
namespace {

constexpr Topic about_path{Layer::toolkit, "PATH"};

// The folders of toolkits and cuDNN that only a new terminal has on Path. A terminal that has another toolkit there
// was switched on purpose.
std::vector<std::string> folders_only_in_registry(const Snapshot& snapshot) {
    std::vector<std::string> folders;
    if (snapshot.toolkit_selected_by("PATH") == nullptr) {
        for (const ToolkitFolders& toolkit : snapshot.host.windows.toolkit_folders)
            add_once(folders, join_path(toolkit.root, "bin"));
    }
    if (const Toolkit* toolkit = snapshot.selected_toolkit())
        add_once(folders, folders_of(snapshot, toolkit->root).dlls);
    for (const CudnnDll& dll : snapshot.host.windows.cudnn_dlls) {
        if (dll.toolkit_root.empty()) add_once(folders, parent_path(dll.path));
    }
    std::erase_if(folders, [&](const std::string& folder) {
        return !place_on_path(snapshot.host.windows.registry_variables, folder) ||
               place_on_path(snapshot.software.variables, folder);
    });
    return folders;
}

bool check_outdated_terminal(const Snapshot& snapshot, Findings& findings) {
    Draft finding =
        Topic{Layer::toolkit, "variables"}.note(FindingId::terminal_outdated, Message{"windows.terminal-differs"});
    const auto lacks = [&](Message what) {
        finding.severity = Severity::warning;
        finding.message = Message{"windows.terminal-outdated"};
        finding.found(std::move(what));
    };
    for (const auto& [name, value] : snapshot.host.windows.registry_variables) {
        if (!name.starts_with("CUD") || value.empty()) continue;
        const auto here = value_of(snapshot.software.variables, name);
        if (!here) {
            lacks({"windows.variable-not-here", {{"name", name}, {"value", value}}});
        } else if (!same_path(*here, value)) {
            finding.found({"windows.variable-differs", {{"name", name}, {"value", value}, {"here", *here}}});
        }
    }
    for (const auto& folder : folders_only_in_registry(snapshot))
        lacks({"windows.folder-not-here", {{"folder", folder}}});
    if (finding.evidence.empty()) return false;
    const bool outdated = finding.severity == Severity::warning;
    if (outdated) finding.instruct(Message{"windows.open-new-terminal"});
    findings.push_back(std::move(finding));
    return outdated;
}

// The DLLs of one major version have the same names, so the first on Path serves every program.
void check_dll_order(const Snapshot& snapshot, const Toolkit& toolkit, const std::string& dlls, Findings& findings) {
    const auto own_place = place_on_path(snapshot.software.variables, dlls);
    for (const Toolkit& other : snapshot.software.toolkits) {
        if (!other.version || other.version->major() != toolkit.version->major() || other.version >= toolkit.version)
            continue;
        const std::string other_dlls = folders_of(snapshot, other.root).dlls;
        const auto place = place_on_path(snapshot.software.variables, other_dlls);
        if (!place || place >= own_place || other.origin == Origin::conda) continue;
        const Message message{"windows.older-dlls-first",
                              {{"cuda", release_of(toolkit)}, {"other", release_of(other)}}};
        findings.push_back(about_path.warning(FindingId::toolkit_path_order, message)
                               .found({"windows.stands-before", {{"first", other_dlls}, {"second", dlls}}}, "PATH")
                               .offer(put_on_path(snapshot, dlls)));
        return;
    }
}

// CUDA_PATH names the toolkit that was installed last. If that one is on Path too, only the order is wrong.
void offer_path_order(const Snapshot& snapshot, Findings& findings) {
    const Toolkit* named = snapshot.toolkit_selected_by("CUDA_PATH");
    if (named == nullptr || !place_on_path(snapshot.software.variables, parent_path(named->nvcc))) return;
    for (Finding& finding : findings) {
        if (finding.id != FindingId::toolkit_selection_conflict || finding.subject != "CUDA_PATH") continue;
        finding.fixes.insert(finding.fixes.begin(), put_on_path(snapshot, parent_path(named->nvcc)));
    }
}

}  // namespace

void check_path(const Snapshot& snapshot, Findings& findings) {
    if (check_outdated_terminal(snapshot, findings)) return;
    offer_path_order(snapshot, findings);
    const Toolkit* toolkit = snapshot.toolkit_selected_by("PATH");
    if (toolkit == nullptr || !toolkit->version) return;
    const std::string dlls = folders_of(snapshot, toolkit->root).dlls;
    if (dlls.empty()) return;
    if (place_on_path(snapshot.software.variables, dlls)) return check_dll_order(snapshot, *toolkit, dlls, findings);
    const Message message{"windows.dlls-not-on-path", {{"cuda", release_of(*toolkit)}}};
    findings.push_back(about_path.warning(FindingId::toolkit_dlls_not_on_path, message)
                           .needs({"windows.folder-on-path", {{"folder", dlls}}})
                           .offer(put_on_path(snapshot, dlls)));
}

}  // namespace cudafit::check::windows
