#pragma once

#include <vector>

#include "core/compat/toolkit.hpp"
#include "core/model/finding.hpp"

// What `install` and `use` make of the judge's verdicts.
namespace cudafit::app {

// On the toolkit, and on the driver that its programs would need for the GPUs.
std::vector<compat::Verdict> verdicts_on(const Version& cuda, const compat::Machine& machine,
                                         compat::Presence presence);

// The first `no` refuses and is added as an error, unless forced. Otherwise each `no` and `degraded` is a warning.
bool admit(const std::vector<compat::Verdict>& verdicts, bool force, std::vector<Finding>& findings);

Finding toolkit_finding(FindingId id, Message message, Severity severity = Severity::warning);

}  // namespace cudafit::app
