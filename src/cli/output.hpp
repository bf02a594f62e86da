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

// Asks on standard error and reads a line. Anything but a yes, and the end of input, is a no.
bool confirm(const report::Style& style, const Message& question);
// One line of standard input, leaving the rest unread.
std::string read_line();

}  // namespace cudafit::cli
