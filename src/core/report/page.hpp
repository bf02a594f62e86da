#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/base/shell.hpp"
#include "core/report/document.hpp"
#include "core/report/style.hpp"

namespace cudafit::report {

// Text being put together for a terminal. The strings given to it must be safe to print: pass what comes from a file
// or a user through say() or printable().
class Page {
public:
    explicit Page(Style style) : style_(style) {}

    const Style& style() const { return style_; }
    const std::string& text() const { return text_; }

    std::string say(const Message& message) const { return word(message, style_.language); }
    std::string say(std::string key, std::vector<Argument> arguments = {}) const {
        return say(Message{std::move(key), std::move(arguments)});
    }
    std::string paint(const std::string& text, Tone tone) const;
    // A tick, "!", a cross or "?", one column wide and distinct without colour.
    std::string mark(Tone tone) const;
    // The parts that are not empty, with a dot between them.
    std::string dotted(std::vector<std::string> parts) const;

    // Never wrapped, so right for commands.
    void line(const std::string& text = {});
    // Wrapped to the width, with later lines indented as far as `lead` is wide.
    void paragraph(const std::string& text, const std::string& lead = {});
    // One blank line, unless the page is empty or ends with one.
    void gap();
    // Columns aligned by display width; the last is wrapped.
    void table(const std::vector<std::vector<std::string>>& rows, const std::string& indent = {});

private:
    Style style_;
    std::string text_;
};

}  // namespace cudafit::report
