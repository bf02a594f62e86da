#pragma once

#include <vector>

#include "core/model/snapshot.hpp"
#include "sources/machine/machine.hpp"

namespace cudafit::sources {

// One for each cuDNN library under a root, paired with the header there.
std::vector<Cudnn> read_cudnns(const std::string& root, const Machine& machine);

// In the snapshot's toolkits and environments, the store, the usual folders and those that variables name.
std::vector<Cudnn> find_cudnns(const Snapshot& snapshot, const Machine& machine);

}  // namespace cudafit::sources
