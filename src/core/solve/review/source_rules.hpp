#pragma once

#include <vector>

#include "core/model/finding.hpp"
#include "core/model/snapshot.hpp"
#include "core/projects/build_settings.hpp"

// What a project's build files fix that will not suit a machine. A finding's subject is "path:line".
namespace cudafit::solve {

std::vector<Finding> judge_build_files(const std::vector<projects::BuildFile>& files, const Snapshot& snapshot);

}  // namespace cudafit::solve
