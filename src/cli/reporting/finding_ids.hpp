#pragma once

#include "cli/command.hpp"
#include "core/model/finding_id.hpp"

namespace cudafit::cli {

// The ids given to an option, which may be repeated or hold several with commas. Fails at one that is not an id.
Result<std::vector<FindingId>> finding_ids(const Invocation& invocation, const std::string& option);

}  // namespace cudafit::cli
