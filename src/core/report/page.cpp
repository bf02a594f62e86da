#include "core/report/page.hpp"

#include <fmt/format.h>

#include <array>

#include "core/base/display.hpp"
#include "core/base/strings.hpp"

namespace cudafit::report {

std::string Page::paint(const std::string& text, Tone tone) const {
    constexpr std::array codes{"32", "1;33", "1;31", "36", "1", "2"};
    return style_.colour ? fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<std::size_t>(tone)), text) : text;
}

std::string Page::mark(Tone tone) const {
    switch (tone) {
        case Tone::good: return paint(style_.marks ? "✓" : "+", tone);
        case Tone::bad: return paint(style_.marks ? "✗" : "x", tone);
        case Tone::warning: return paint("!", tone);
        case Tone::unknown: return paint("?", tone);
        default: return paint("-", tone);
    }
}

std::string Page::dotted(std::vector<std::string> parts) const {
    std::erase(parts, "");
    return join(parts, style_.marks ? " · " : " | ");
}

void Page::line(const std::string& text) { text_.append(text, 0, text.find_last_not_of(' ') + 1).append("\n"); }

void Page::paragraph(const std::string& text, const std::string& lead) {
    constexpr std::size_t narrowest = 30;
    const std::size_t indent = display_width(lead);
    const std::size_t width = style_.width == 0 ? 0 : std::max(style_.width, indent + narrowest) - indent;
    std::string prefix = lead;
    for (const auto source_line : text.empty() ? std::vector<std::string_view>(1) : split_lines(text)) {
        for (const auto& wrapped : wrap(source_line, width)) {
            line(prefix + wrapped);
            prefix.assign(indent, ' ');
        }
    }
}

void Page::gap() {
    if (!text_.empty() && !text_.ends_with("\n\n")) line();
}

void Page::table(const std::vector<std::vector<std::string>>& rows, const std::string& indent) {
    std::vector<std::size_t> widths;
    for (const auto& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t column = 0; column + 1 < row.size(); ++column) {
            widths[column] = std::max(widths[column], display_width(row[column]));
        }
    }
    for (const auto& row : rows) {
        std::string lead = indent;
        for (std::size_t column = 0; column + 1 < row.size(); ++column) {
            lead += pad_right(row[column], widths[column] + 2);
        }
        paragraph(row.empty() ? "" : row.back(), lead);
    }
}

}  // namespace cudafit::report
