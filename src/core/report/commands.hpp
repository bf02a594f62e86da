#pragma once

#include <string>
#include <vector>

#include "core/model/action.hpp"
#include "core/report/style.hpp"

// Actions as a person reads them.
namespace cudafit::report {

struct ActionLine {
    std::string text;
    bool is_command = false;  // to paste in the style's shell; otherwise a sentence
};

std::vector<ActionLine> lines_of(const std::vector<Action>& actions, const Style& style);

}  // namespace cudafit::report
