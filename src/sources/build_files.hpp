#pragma once

#include <string>
#include <vector>

#include "core/projects/build_settings.hpp"

namespace cudafit::sources {

// By its name: a Makefile, CMakeLists.txt, setup.py, requirements.txt, a script and the like.
bool is_build_file(const std::string& path);

// Those among `paths` and under the folders among them. Installed software, hidden folders, links to folders and files
// that cannot be read are passed over.
std::vector<projects::BuildFile> read_build_files(const std::vector<std::string>& paths);

}  // namespace cudafit::sources
