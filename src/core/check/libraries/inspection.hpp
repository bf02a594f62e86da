#pragma once

#include "core/model/finding.hpp"
#include "core/model/inspection.hpp"
#include "core/model/snapshot.hpp"

namespace cudafit::check {

// Whether the files run on the snapshot's machine. Missing libraries count only if that is the one they were read on.
Diagnosis diagnose_files(const Snapshot& snapshot, const std::vector<Inspected>& all, bool same_machine);

// The snapshot with one environment, whose packages stand for the files, as the other rules and the fixes expect.
Snapshot with_files_as_packages(Snapshot snapshot, const std::vector<Inspected>& all);

// The files that say which driver and GPUs the whole needs: a framework's main ones, else its own, else NVIDIA's.
std::vector<const Binary*> leading_files(const Inspected& inspected);

}  // namespace cudafit::check
