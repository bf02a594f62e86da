#pragma once

#include <functional>

#include "core/report/document.hpp"
#include "sources/probe.hpp"

namespace cudafit::app {

using SnapshotSource = std::function<Result<Snapshot>(const sources::Scope&)>;

struct InspectResult {
    report::Document document;
    bool all_read = true;
};

// Reads the binaries and build files at `paths`, and judges them for the machine that `target` gives.
Result<InspectResult> inspect(const std::vector<std::string>& paths, const SnapshotSource& target, bool same_machine);

}  // namespace cudafit::app
