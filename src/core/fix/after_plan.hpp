#pragma once

#include "core/model/plan.hpp"
#include "core/model/snapshot.hpp"

namespace cudafit::fix {

// The machine as it will be once the plan is carried out, for the rules to judge.
Snapshot after_plan(Snapshot snapshot, const Plan& plan);

}  // namespace cudafit::fix
