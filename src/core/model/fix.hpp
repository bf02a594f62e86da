#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/base/message.hpp"
#include "core/model/action.hpp"

namespace cudafit {

struct Plan;

struct Fix {
    // From the smallest change to the largest. `manual` is anything that needs root or a person: never run for them.
    enum class Scope { variable, package, toolkit, manual };
    Scope scope = Scope::manual;
    Message summary;  // may be empty when the actions speak for themselves
    std::vector<Action> actions;
    std::shared_ptr<const Plan> plan;  // what a finding's package or toolkit fix installs, for carrying it out
};

}  // namespace cudafit
