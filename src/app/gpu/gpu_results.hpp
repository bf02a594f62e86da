#pragma once

#include <nlohmann/json_fwd.hpp>

#include "core/report/page.hpp"
#include "gpu/suites/bench.hpp"

// The results of `test` and `bench`, without their findings.
namespace cudafit::report {

void write_checks(Page& page, const gpu::Inventory& inventory, const std::vector<gpu::Check>& checks);
// Adds the keys `devices` and `checks`.
void add_checks_json(nlohmann::ordered_json& json, const gpu::Inventory& inventory,
                     const std::vector<gpu::Check>& checks, const Style& style);

void write_bench(Page& page, const gpu::Inventory& inventory, const gpu::BenchResults& results);
// Adds the keys `devices`, `measurements` and `cpu`.
void add_bench_json(nlohmann::ordered_json& json, const gpu::Inventory& inventory, const gpu::BenchResults& results,
                    const Style& style);

}  // namespace cudafit::report
