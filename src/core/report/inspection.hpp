#pragma once

#include <nlohmann/json_fwd.hpp>

#include "core/model/inspection.hpp"
#include "core/model/snapshot.hpp"
#include "core/report/page.hpp"

namespace cudafit::report {

// A file in full; a wheel or folder as a summary with a line for each file that holds GPU code.
void write_inspected(Page& page, const Inspected& inspected, const Snapshot& snapshot);

// The value of the key "files".
nlohmann::ordered_json files_json(const std::vector<Inspected>& all, const Snapshot& snapshot);

// Whose driver numbers apply to a file.
Os driver_system_of(const Binary& binary, const Snapshot& snapshot);

}  // namespace cudafit::report
