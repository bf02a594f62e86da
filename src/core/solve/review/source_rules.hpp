#pragma once

#include <vector>

#include "core/model/finding.hpp"
#include "core/model/snapshot.hpp"
#include "core/projects/build_settings.hpp"

// What a project's build files fix that will not suit a machine. A finding's subject is "path:line".
namespace cudafit::solve {

std::vector<Finding> judge_build_files(const std::vector<projects::BuildFile>& files, const Snapshot& snapshot);

void judge_architectures(const projects::BuildFile& file, const Snapshot& snapshot, std::vector<Finding>& findings);

// An error only for what always takes effect in a file that the build will use.
Finding finding_at(const projects::BuildFile& file, const projects::ScriptPlace& place, FindingId id, Message problem);
Evidence evidence_at(const projects::BuildFile& file, const projects::ScriptPlace& place);

}  // namespace cudafit::solve
