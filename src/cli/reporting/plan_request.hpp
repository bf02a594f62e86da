#pragma once

#include <vector>

#include "cli/command.hpp"
#include "core/solve/solver.hpp"

namespace cudafit::cli {

// -r, --python and --mirror, followed by `own`.
std::vector<Option> with_request_options(std::vector<Option> own);

// The operands as wishes, with those options and --installer. It may hold no wish.
Result<solve::Request> plan_request(const Invocation& invocation);

}  // namespace cudafit::cli
