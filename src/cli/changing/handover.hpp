#pragma once

#include "cli/command.hpp"
#include "core/model/plan.hpp"
#include "core/model/snapshot.hpp"
#include "core/report/document.hpp"

namespace cudafit::cli {

// Does what -o and --format ask for, if anything. For standard output, the file takes the place of the document's text.
Result<> hand_on(const Invocation& invocation, const Plan& plan, const Host& host, report::Document& document);

}  // namespace cudafit::cli
