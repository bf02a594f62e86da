#pragma once

#include "core/projects/project.hpp"

namespace cudafit::projects {

// Gives each dependency that is a folder its absolute path and its `source`. A relative path is looked for under each
// of `roots` in turn. Takes out those that pip could not install, and returns the ones among them that are missing or
// empty, as they were written.
Result<std::vector<std::string>> settle_local_folders(Project& project, const std::vector<std::string>& roots,
                                                      const Disk& disk);

}  // namespace cudafit::projects
