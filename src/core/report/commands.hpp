#pragma once

#include <string>
#include <vector>

#include "core/model/fix.hpp"
#include "core/report/style.hpp"

// Actions as a person reads them: the only place that words them as commands.
namespace cudafit::report {

struct ActionLine {
    std::string text;
    bool is_command = false;  // to paste in the style's shell; otherwise a sentence
};

std::vector<ActionLine> lines_of(const std::vector<Action>& actions, const Style& style);
// Nothing where the summary says it all.
std::vector<ActionLine> lines_of(const Fix& fix, const Style& style);

}  // namespace cudafit::report
