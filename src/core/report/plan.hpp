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
// The stack with a reason for each choice, then the steps, then the wheels' addresses.
void write_plan(Page& page, const Plan& plan);
void write_build_verdicts(Page& page, const std::vector<solve::BuildVerdict>& verdicts);

nlohmann::ordered_json plan_json(const Plan& plan, const Style& style);
nlohmann::ordered_json build_verdicts_json(const std::vector<solve::BuildVerdict>& verdicts, const Style& style);

}  // namespace cudafit::report
