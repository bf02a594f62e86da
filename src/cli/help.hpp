#pragma once

#include "cli/command.hpp"
#include "core/report/document.hpp"

namespace cudafit::cli {

report::Document overview();
report::Document help_for(const Command& command);
Message help_for(const Option& option);
// "-o, --output FILE"
std::string option_synopsis(const Option& option);
// "cudafit inspect [OPTIONS] PATH..."
std::string usage_of(const Command& command);
std::string man_page(const std::vector<Command>& commands, report::Language language);

}  // namespace cudafit::cli
