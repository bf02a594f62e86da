#pragma once

#include "core/logs/facts.hpp"
#include "core/model/snapshot.hpp"

namespace cudafit::logs {

// What the text says of its machine, completed from the tables: a GPU's capability from its name, a build's
// architectures from its version.
Snapshot snapshot_of(const Facts& facts);

// `machine`, with what only the text can know: the variables that the program set, and that it was compiling.
// Where the machine's facts are unknown, the text's stand in.
Snapshot combined(Snapshot machine, const Facts& facts);

// The framework that the text is about; null if the snapshot has none.
const Package* framework_of(const Snapshot& snapshot, const Facts& facts);
// The architectures that it printed.
std::vector<Target> printed_targets(const Facts& facts);

}  // namespace cudafit::logs
