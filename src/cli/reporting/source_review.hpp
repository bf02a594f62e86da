#pragma once

#include <string>
#include <vector>

#include "core/model/finding.hpp"
#include "core/model/snapshot.hpp"
#include "core/report/page.hpp"

namespace cudafit::cli {

// The part of `inspect` that reads a project's build files.
struct SourceReview {
    int files = 0;
    int settings = 0;  // architecture lists, toolkit paths and pins
    std::vector<Finding> findings;
    bool undecided = false;  // there are settings, and no GPU to judge them by
};

// Whether the snapshot has to know the toolkits.
bool may_hold_sources(const std::vector<std::string>& paths);
SourceReview review_sources(const std::vector<std::string>& paths, const Snapshot& snapshot);
// One line on what was read; none if nothing bears on CUDA and binaries were found instead.
void write_source_summary(report::Page& page, const SourceReview& review);

}  // namespace cudafit::cli
