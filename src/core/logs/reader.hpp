#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/logs/facts.hpp"
#include "core/logs/lines.hpp"

namespace cudafit::logs {

// Finds the facts and symptoms in UTF-8 text that comes in pieces of any size. Time is linear in its length, and
// memory does not grow with it.
class Reader {
public:
    Reader();

    void feed(std::string_view text);
    Facts finish();

private:
    void add_line(std::string_view raw);
    void scan();
    bool run(std::size_t index, const Passage& passage);

    std::vector<std::size_t> matches_left_;  // by pattern
    Facts facts_;
    std::string unfinished_;
    std::size_t line_number_ = 1;
    std::vector<Line> block_;
    std::size_t block_bytes_ = 0;
};

Facts read_text(std::string_view text);

// Whether the start of a file, decoded, is something other than text.
bool looks_binary(std::string_view start);

}  // namespace cudafit::logs
