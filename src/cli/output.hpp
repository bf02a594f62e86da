#pragma once

#include "cli/command.hpp"
#include "core/report/document.hpp"

namespace cudafit::cli {

// The invocation's style, with the usual shell of `os` if that is not the system that we run on.
report::Style style_for(const Invocation& invocation, Os os);

// To standard output, in the format asked for. Returns the exit status that its diagnosis calls for.
int print(const Invocation& invocation, const report::Document& document);
// Progress and remarks, to standard error.
void tell(const report::Style& style, const Message& message);

// One line of standard input, leaving the rest unread.
std::string read_line();

// What --help and `completions man` print.
report::Document overview();
report::Document help_for(const Command& command);
std::string man_page(const std::vector<Command>& commands, report::Language language);

}  // namespace cudafit::cli
