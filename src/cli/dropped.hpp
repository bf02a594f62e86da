#pragma once

#include <string>
#include <vector>

namespace cudafit::cli {

// The command line that handles these files or folders as what they are. Empty unless each of the words is one.
// `at_terminal`: a person is there to be asked before anything is installed.
std::vector<std::string> command_for_files(const std::vector<std::string>& paths, bool at_terminal);

bool is_bundle_folder(const std::string& folder);

}  // namespace cudafit::cli
