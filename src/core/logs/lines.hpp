#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Undoes what terminals, loggers and mail programs do to a program's lines.
namespace cudafit::logs {

struct Line {
    std::string text;  // without colours, quoting marks, timestamps and outer white space
    std::size_t number = 0;
    std::size_t width = 0;  // in characters as it was shown, which tells whether a terminal cut it
    std::size_t bytes = 0;
    bool starts_with_space = false;
    bool ends_in_space = false;
};

Line clean_line(std::string_view raw, std::size_t number);

// Lines as one text, each ended by "\n".
struct Passage {
    std::string text;
    std::vector<std::size_t> starts;
    std::vector<std::size_t> numbers;

    std::size_t number_at(std::size_t offset) const;
    // The line or lines around a match, cut to a length that can be shown.
    std::string excerpt(std::size_t begin, std::size_t end) const;
};

// Joining the lines that look cut at a terminal's edge is a guess, so read both.
enum class Cuts { kept, joined };
Passage passage_of(std::span<const Line> lines, Cuts cuts);

}  // namespace cudafit::logs
