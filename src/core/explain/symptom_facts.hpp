#pragma once

#include "core/logs/facts.hpp"
#include "core/model/snapshot.hpp"

namespace cudafit::explain {

// Adds what the signatures' conditions ask about and no single line says, such as whether the build has code for the
// GPU. docs/explain.md lists these facts.
void add_derived_facts(const Snapshot& snapshot, logs::Facts& facts);

}  // namespace cudafit::explain
