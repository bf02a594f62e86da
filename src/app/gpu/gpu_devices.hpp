#pragma once

#include <nlohmann/json_fwd.hpp>

#include "core/report/page.hpp"
#include "gpu/inventory.hpp"

namespace cudafit::report {

void write_devices(Page& page, const gpu::Inventory& inventory);
// Adds the keys `driver` and `devices`.
void add_devices_json(nlohmann::ordered_json& json, const gpu::Inventory& inventory);

// Rows of label and value, without the sensors that the card lacks.
std::vector<std::vector<std::string>> reading_rows(const Page& page, const gpu::Readings& readings);

}  // namespace cudafit::report
