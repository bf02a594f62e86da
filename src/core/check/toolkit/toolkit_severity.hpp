#pragma once

#include "core/model/finding.hpp"
#include "core/model/snapshot.hpp"

namespace cudafit::check {

// `fatal`: nothing that the toolkit builds can run. `hinders`: building takes an extra step.
// `latent`: it matters only to some builds. `limits`: building works, with less than the machine could do.
enum class ToolkitFault { fatal, hinders, latent, limits };

// Any but the last is an error while something is being built. Otherwise only a fatal one is, and only for someone who
// has put the toolkit on PATH and shows no sign of using wheels.
Severity toolkit_severity(const Snapshot& snapshot, ToolkitFault fault);

// Adds a finding about a toolkit, telling a user of wheels that those are not affected.
void add_toolkit_finding(const Snapshot& snapshot, ToolkitFault fault, Finding finding, std::vector<Finding>& findings);

}  // namespace cudafit::check
