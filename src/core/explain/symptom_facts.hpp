#pragma once

#include "core/logs/facts.hpp"
#include "core/model/snapshot.hpp"

namespace cudafit::explain {

// Adds what the signatures' conditions ask about and no single line says, such as whether the build has code for the
// GPU. docs/explain.md lists these facts.
void add_derived_facts(const Snapshot& snapshot, logs::Facts& facts);
// The part of those that are the judge's answers.
void add_verdict_facts(const Snapshot& snapshot, logs::Facts& facts);

// What was to be compiled for: the architecture that the text names, else the GPU's.
inline std::optional<Capability> wanted_capability(const logs::Facts& facts) {
    return Capability::parse(facts.text(facts.has("wanted_cc") ? "wanted_cc" : "gpu_cc"));
}

}  // namespace cudafit::explain
