#pragma once

#include "core/base/lists.hpp"
#include "core/check/checks.hpp"

namespace cudafit::check::windows {

void check_devices(const Snapshot& snapshot, std::vector<Finding>& findings);

void check_path(const Snapshot& snapshot, std::vector<Finding>& findings);
void check_cudnn_copies(const Snapshot& snapshot, std::vector<Finding>& findings);
void check_visual_studio(const Snapshot& snapshot, std::vector<Finding>& findings);
void check_python(const Snapshot& snapshot, std::vector<Finding>& findings);
void check_resources(const Snapshot& snapshot, std::vector<Finding>& findings);

std::vector<std::string> path_folders(const Variables& variables);
// The folder's place on Path, from 0.
std::optional<std::size_t> place_on_path(const Variables& variables, const std::string& folder);
// Puts a folder first or last on this terminal's Path, and says how to make that last.
Fix put_first_on_path(const Snapshot& snapshot, const std::string& folder);
Fix put_last_on_path(const Snapshot& snapshot, const std::string& folder);
// Copies a folder's files into another, which in Program Files takes an administrator.
Fix copy_files(const std::string& from, const std::string& to);
inline Fix instruction(Message text) { return {.actions = {Manual::say(std::move(text))}}; }

// Empty folders if nothing is known of them.
ToolkitFolders folders_of(const Snapshot& snapshot, const std::string& root);
// "12.5"
std::string release_of(const Toolkit& toolkit);

}  // namespace cudafit::check::windows
