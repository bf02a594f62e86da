#include "core/check/windows/checks.hpp"

#include "core/base/paths.hpp"
#include "core/base/strings.hpp"

namespace cudafit::check {
namespace windows {

std::optional<std::size_t> place_on_path(const Variables& variables, const std::string& folder) {
    return place_in_list(folder, value_of(variables, "PATH").value_or(""), ';');
}

// Not setx, which cuts Path to 1024 characters and merges the machine's into the user's.
Fix put_on_path(const Snapshot& snapshot, const std::string& folder, Place place) {
    auto folders = split(replace_all(setting_of(snapshot, "PATH"), "\"", ""), ';');
    std::erase_if(folders, [&](const std::string& entry) { return entry.empty() || same_path(entry, folder); });
    folders.insert(place == Place::first ? folders.begin() : folders.end(), folder);
    const Message keep{place == Place::first ? "windows.keep-first-on-path" : "windows.keep-on-path",
                       {{"folder", folder}}};
    return {Fix::Scope::variable, {}, {ChangeVariable::set("PATH", join(folders, ";")), Manual::say(keep)}};
}

Fix copy_files(const std::string& from, const std::string& to) {
    return {.summary = Message{"windows.as-administrator"}, .actions = {Manual::run({"xcopy", from, to, "/I", "/Y"})}};
}

ToolkitFolders folders_of(const Snapshot& snapshot, const std::string& root) {
    const auto* folders = find_first(snapshot.host.windows.toolkit_folders,
                                     [&](const ToolkitFolders& one) { return same_path(one.root, root); });
    return folders != nullptr ? *folders : ToolkitFolders{};
}

std::string release_of(const Toolkit& toolkit) { return toolkit.version ? toolkit.version->first(2).text() : "?"; }

}  // namespace windows

void check_windows(const Snapshot& snapshot, Findings& findings) {
    if (!snapshot.host.system.is_windows() || !snapshot.complete) return;
    using namespace windows;
    for (const auto rule : {check_devices, check_path, check_cudnn_copies, check_visual_studio, check_python,
                            check_vc_runtime, check_page_file})
        rule(snapshot, findings);
}

}  // namespace cudafit::check
