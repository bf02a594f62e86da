#pragma once

#include "core/report/documents/documents.hpp"

namespace cudafit::report {

// The last lines of `check`: the verdict, what it does not cover, and the one command to run next.
void add_closing(Document& document, const Snapshot& snapshot, const CheckRequest& request,
                 const std::vector<Finding>& ignored);

}  // namespace cudafit::report
