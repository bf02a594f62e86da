#pragma once

#include <string>

#include "core/report/document.hpp"
#include "core/report/style.hpp"

namespace cudafit::report {

// For a terminal or a log.
std::string as_text(const Text& text, const Style& style);
std::string as_text(const Document& document, const Style& style);
// For a bug report, with the attachments.
std::string as_markdown(const Document& document, const std::string& title, Style style);

// All three are valid whatever bytes the strings hold, and free of control codes.
std::string as_json(const Document& document, const Style& style);
// Only the fields, on one line of a stream.
std::string as_json_line(const Document& document, const Style& style);
// The file that `parse_snapshot` reads.
std::string as_json(const Snapshot& snapshot, const Style& style);

}  // namespace cudafit::report
