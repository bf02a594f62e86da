#include "cli/output.hpp"

#include "core/base/strings.hpp"
#include "core/report/findings_json.hpp"
#include "system/terminal.hpp"

namespace cudafit::cli {

void print(const report::Page& page) { write_text(Stream::output, page.text()); }

void print(const Json& json) { write_text(Stream::output, report::json_text(json)); }

void tell(const report::Style& style, const Message& message) {
    write_text(Stream::errors, report::word(message, style.language) + "\n");
}

bool confirm(const report::Style& style, const Message& question) {
    write_text(Stream::errors, report::word(question, style.language) + " [y/N] ");
    const std::string answer = lower(trim(read_line()));
    if (!input_is_interactive()) write_text(Stream::errors, "\n");
    return answer == "y" || answer == "yes" || answer == "是";
}

std::string read_line() {
    std::string line;
    for (char next = 0; read_input({&next, 1}) == 1 && next != '\n';) line += next;
    return line;
}

}  // namespace cudafit::cli
