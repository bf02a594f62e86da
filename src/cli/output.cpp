#include "cli/output.hpp"

#include "core/report/render/render.hpp"
#include "system/terminal.hpp"

namespace cudafit::cli {

report::Style style_for(const Invocation& invocation, Os os) {
    report::Style style = invocation.style;
    if (!invocation.has("--shell") && os != Os::unknown && (os == Os::windows) != on_windows) {
        style.shell = os == Os::windows ? Shell::cmd : Shell::bash;
    }
    return style;
}

int print(const Invocation& invocation, const report::Document& document) {
    const report::Style style = style_for(invocation, document.os);
    if (invocation.json()) {
        write_text(Stream::output, report::as_json(document, style));
    } else if (invocation.has("--markdown")) {
        write_text(Stream::output, report::as_markdown(document, "cudafit " + invocation.command, style));
    } else {
        write_text(Stream::output, report::as_text(document, style));
    }
    return document.diagnosis.exit_status(invocation.strict());
}

void tell(const report::Style& style, const Message& message) {
    write_text(Stream::errors, report::word(message, style.language) + "\n");
}

std::string read_line() {
    std::string line;
    for (char next = 0; read_input({&next, 1}) == 1 && next != '\n';) line += next;
    return line;
}

}  // namespace cudafit::cli
