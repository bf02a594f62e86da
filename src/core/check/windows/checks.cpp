#include "core/check/windows/checks.hpp"

#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/check/checks.hpp"

namespace cudafit::check {
namespace windows {
namespace {

std::vector<std::string> path_without(const Snapshot& snapshot, const std::string& folder) {
    auto folders = path_folders(snapshot.software.variables);
    std::erase_if(folders, [&](const std::string& entry) { return same_path(entry, folder); });
    return folders;
}

// Not setx, which cuts Path to 1024 characters and merges the machine's into the user's.
Fix path_change(const std::vector<std::string>& folders, Message to_keep) {
    return {.scope = Fix::Scope::variable,
            .actions = {ChangeVariable::set("PATH", join(folders, ";")), Manual::say(std::move(to_keep))}};
}

}  // namespace

std::vector<std::string> path_folders(const Variables& variables) {
    auto folders = split(replace_all(value_of(variables, "PATH").value_or(""), "\"", ""), ';');
    std::erase(folders, "");
    return folders;
}

std::optional<std::size_t> place_on_path(const Variables& variables, const std::string& folder) {
    return place_in_list(folder, value_of(variables, "PATH").value_or(""), ';');
}

Fix put_first_on_path(const Snapshot& snapshot, const std::string& folder) {
    auto folders = path_without(snapshot, folder);
    folders.insert(folders.begin(), folder);
    return path_change(folders, {"windows.keep-first-on-path", {{"folder", folder}}});
}

Fix put_last_on_path(const Snapshot& snapshot, const std::string& folder) {
    auto folders = path_without(snapshot, folder);
    folders.push_back(folder);
    return path_change(folders, {"windows.keep-on-path", {{"folder", folder}}});
}

Fix copy_files(const std::string& from, const std::string& to) {
    return {.summary = Message{"windows.as-administrator"}, .actions = {Manual::run({"xcopy", from, to, "/I", "/Y"})}};
}

ToolkitFolders folders_of(const Snapshot& snapshot, const std::string& root) {
    for (const ToolkitFolders& folders : snapshot.host.windows.toolkit_folders) {
        if (same_path(folders.root, root)) return folders;
    }
    return {};
}

std::string release_of(const Toolkit& toolkit) { return toolkit.version ? toolkit.version->first(2).text() : "?"; }

}  // namespace windows

void check_windows(const Snapshot& snapshot, std::vector<Finding>& findings) {
    if (!snapshot.host.system.is_windows() || !snapshot.complete) return;
    windows::check_devices(snapshot, findings);
    windows::check_path(snapshot, findings);
    windows::check_cudnn_copies(snapshot, findings);
    windows::check_visual_studio(snapshot, findings);
    windows::check_python(snapshot, findings);
    windows::check_resources(snapshot, findings);
}

}  // namespace cudafit::check
