#pragma once

#include "core/model/finding.hpp"
#include "core/model/snapshot.hpp"
#include "core/report/page.hpp"

namespace cudafit::report {

// The machine from the bottom up, one line a layer.
void write_stack(Page& page, const Snapshot& snapshot, const Diagnosis& diagnosis);
// All that `check` prints: the stack, the findings and the verdict.
void write_check(Page& page, const Snapshot& snapshot, const Diagnosis& diagnosis);
// The same, for a bug report.
std::string check_markdown(Style style, const Snapshot& snapshot, const Diagnosis& diagnosis);

}  // namespace cudafit::report
