#pragma once

#include "core/check/libraries/library_findings.hpp"

namespace cudafit::check {

// Whether each package's libraries are there, whole and the right ones.
void check_libraries(const Snapshot& snapshot, std::vector<Finding>& findings);

// Why one file would not load, at full severity. With `cuda_only`, a missing library counts only if it belongs to
// NVIDIA or torch, or is otherwise known: the rest are taken for optional features.
std::vector<Finding> loading_faults(const LibraryUser& user, const Binary& binary, bool cuda_only);

}  // namespace cudafit::check
