#pragma once

#include <nlohmann/json_fwd.hpp>

#include "core/report/page.hpp"
#include "core/solve/recipes/build_flags.hpp"

namespace cudafit::report {

void write_build_flags(Page& page, const solve::FlagsOutcome& outcome);
nlohmann::ordered_json build_flags_json(const solve::FlagsOutcome& outcome, const Style& style);

}  // namespace cudafit::report
