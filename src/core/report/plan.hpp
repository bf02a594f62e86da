#pragma once

#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "core/model/plan.hpp"
#include "core/model/snapshot.hpp"
#include "core/report/page.hpp"
#include "core/solve/solver.hpp"

namespace cudafit::report {

// The GPUs and system that a plan is for.
void write_plan_target(Page& page, const Snapshot& snapshot);

nlohmann::ordered_json plan_json(const Plan& plan, const Style& style);

}  // namespace cudafit::report
