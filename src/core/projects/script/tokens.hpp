#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cudafit::projects {

struct Token {
    // `formatted`: an f-string that has fields.
    enum class Kind { word, text, formatted, sign };
    Kind kind = Kind::sign;
    std::string text;  // of a string, what stands between its quotes
    int line = 0;

    bool is(std::string_view word_or_sign) const {
        return (kind == Kind::word || kind == Kind::sign) && text == word_or_sign;
    }
};

// One statement, or the head of a block without its colon. Never empty.
struct CodeLine {
    std::size_t indent = 0;
    std::vector<Token> tokens;
};

// Takes any text. What follows a block's colon on the same line is a line of that block.
std::vector<CodeLine> read_code_lines(std::string_view source);

}  // namespace cudafit::projects
