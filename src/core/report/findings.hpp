#pragma once

#include "core/model/finding.hpp"
#include "core/report/page.hpp"

namespace cudafit::report {

// Each with its evidence, its fixes and what follows from it. A note takes one line.
void write_findings(Page& page, const std::vector<Finding>& findings);
// The summary and steps; the first line starts with `lead` and the others are indented as far.
void write_fix(Page& page, const Fix& fix, const std::string& lead);

std::string severity_name(Severity severity);

}  // namespace cudafit::report
