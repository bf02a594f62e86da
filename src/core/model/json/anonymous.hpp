#pragma once

#include "core/model/snapshot.hpp"

namespace cudafit {

// The snapshot without the names of its user and host, and of other people's home folders. Paths keep their shape,
// so that the rules find the same in it. `other_names` are further names of the user.
Snapshot without_names(const Snapshot& snapshot, std::vector<std::string> other_names = {});

}  // namespace cudafit
