#include "core/base/strings.hpp"
#include "core/report/render/render.hpp"

namespace cudafit::report {
namespace {

// In a fence longer than any run of backticks inside, text from files cannot become markup.
std::string fenced(const std::string& text) {
    std::string fence = "```";
    while (contains(text, fence)) fence += '`';
    return fence + "text\n" + text + fence + "\n";
}

}  // namespace

std::string as_markdown(const Document& document, const std::string& title, Style style) {
    style.colour = false;
    style.width = 0;
    std::string markdown = "### " + title + "\n\n" + fenced(as_text(document, style));
    for (const auto& attachment : document.attachments) {
        std::string lines;
        for (const Text& line : attachment.lines) lines += as_text(line, style) + "\n";
        if (lines.empty()) continue;
        markdown += "\n<details><summary>" + as_text(attachment.title, style) + "</summary>\n\n";
        markdown += fenced(lines) + "\n</details>\n";
    }
    return markdown;
}

}  // namespace cudafit::report
