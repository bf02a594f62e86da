#pragma once

#include <string_view>

#include "core/base/strings.hpp"

namespace cudafit::python {

constexpr bool is_blank(char character) { return character == ' ' || character == '\t'; }
constexpr bool is_letter_or_digit(char character) { return is_letter(character) || is_digit(character); }
// Between the parts of a name or a version, where all three mean the same.
constexpr bool is_separator(char character) { return character == '-' || character == '_' || character == '.'; }
constexpr bool is_name_character(char character) { return is_letter_or_digit(character) || is_separator(character); }

// Takes pieces off the front of a text.
struct Scanner {
    std::string_view rest;

    bool take(std::string_view word) {
        const bool found = rest.starts_with(word);
        if (found) rest.remove_prefix(word.size());
        return found;
    }

    template <class Test>
    std::string_view take_while(Test test) {
        const std::string_view piece(rest.begin(), std::ranges::find_if_not(rest, test));
        rest.remove_prefix(piece.size());
        return piece;
    }

    // Empty if none stands there.
    std::string_view take_relation() {
        for (const std::string_view relation : {"===", "==", "!=", "~=", "<=", ">=", "<", ">"}) {
            if (take(relation)) return relation;
        }
        return {};
    }

    Scanner& past_blanks() {
        take_while(is_blank);
        return *this;
    }
};

}  // namespace cudafit::python
