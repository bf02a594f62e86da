#pragma once

#include <span>
#include <vector>

#include "core/logs/facts.hpp"
#include "core/logs/lines.hpp"

namespace cudafit::logs {

// Runs every signature's patterns over a text that comes a block at a time. Time is linear in the text's length.
class Scanner {
public:
    Scanner();

    void scan(std::span<const Line> lines, Facts& facts);

private:
    bool run(std::size_t index, const Passage& passage, Facts& facts);

    std::vector<std::size_t> matches_left_;  // by pattern
};

}  // namespace cudafit::logs
