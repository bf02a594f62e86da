#pragma once

#include <vector>

#include "core/base/message.hpp"
#include "core/model/action.hpp"

namespace cudafit {

// `proved`: once its actions are simulated the fault is gone, and nothing else fails or has become unknown.
enum class Proof { unproved, proved };

struct Fix {
    // From the smallest change to the largest. `manual` is anything that needs root or a person: never run for them.
    enum class Scope { variable, package, toolkit, manual };
    Scope scope = Scope::manual;
    Message summary;  // may be empty when the actions speak for themselves
    std::vector<Action> actions;
    Proof proof = Proof::unproved;
    bool repeats = false;  // its actions are those of an earlier finding's fix, which ends both
};

}  // namespace cudafit
