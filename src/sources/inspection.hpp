#pragma once

#include "core/base/result.hpp"
#include "core/model/inspection.hpp"
#include "core/projects/build_settings.hpp"
#include "sources/machine/machine.hpp"

// What lies at the paths that a user asks about.
namespace cudafit::sources {

// Reads a library, program, wheel or folder. A folder's wheels follow it as entries of their own.
// Fails if the path cannot be read or is none of those.
Result<std::vector<Inspected>> inspect_path(const std::string& path, const Machine& machine);

// By its name: a Makefile, CMakeLists.txt, setup.py, requirements.txt, a script and the like.
bool is_build_file(const std::string& path);

// Those among `paths` and under the folders among them. Installed software, hidden folders, links to folders and files
// that cannot be read are passed over.
std::vector<projects::BuildFile> read_build_files(const std::vector<std::string>& paths);

}  // namespace cudafit::sources
