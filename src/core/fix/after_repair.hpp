#pragma once

#include "core/model/fix.hpp"
#include "core/model/snapshot.hpp"

namespace cudafit::fix {

// The machine as it will be once a rule's own repair is made: its variables set, and its packages installed into the
// main environment. What only probing again could tell becomes unknown.
Snapshot after_repair(Snapshot snapshot, const Fix& repair);

}  // namespace cudafit::fix
