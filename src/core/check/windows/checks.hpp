#pragma once

#include "core/check/checks.hpp"

namespace cudafit::check::windows {

void check_devices(const Snapshot& snapshot, Findings& findings);
void check_path(const Snapshot& snapshot, Findings& findings);
void check_cudnn_copies(const Snapshot& snapshot, Findings& findings);
void check_visual_studio(const Snapshot& snapshot, Findings& findings);
void check_python(const Snapshot& snapshot, Findings& findings);
void check_vc_runtime(const Snapshot& snapshot, Findings& findings);
void check_page_file(const Snapshot& snapshot, Findings& findings);

// The folder's place on Path, from 0.
std::optional<std::size_t> place_on_path(const Variables& variables, const std::string& folder);
enum class Place { first, last };
// Puts a folder on this terminal's Path, and says how to make that last.
Fix put_on_path(const Snapshot& snapshot, const std::string& folder, Place place = Place::first);
// Copies a folder's files into another, which in Program Files takes an administrator.
Fix copy_files(const std::string& from, const std::string& to);

// Empty folders if nothing is known of them.
ToolkitFolders folders_of(const Snapshot& snapshot, const std::string& root);
// "12.5"
std::string release_of(const Toolkit& toolkit);

}  // namespace cudafit::check::windows
