#pragma once

#include <vector>

#include "apply/execute.hpp"
#include "core/model/finding.hpp"
#include "core/model/snapshot.hpp"

// From the findings of `check` to one piece of work.
namespace cudafit::apply {

struct Mending {
    Work work;                     // without its supplies
    std::vector<Finding> taken;    // each with the one fix that the work holds
    std::vector<Finding> by_hand;  // what needs root or a person
};

// Takes each error's and warning's smallest fix, root cause first. After a fix that installs something, the rest are
// worked out anew for the machine as it will then be, so that they agree with it.
Mending mending_for(Snapshot snapshot, const Variables& variables);

// The plan with the wheels that it chose coming from a mirror that `solve::check_mirror` accepts.
Plan on_mirror(Plan plan, const std::string& mirror, const System& system);

// What leads to a step's value. Of a list such as PATH only the entries that differ are touched.
std::vector<VariableChange> changes_for(const Action& step, const Variables& variables);

// How the plan has new terminals use its toolkit; nothing if they do already. The library path is touched only for
// wheels that load the toolkit's libraries, since it would shadow those that other wheels bring.
std::optional<Libraries> switching_of(const Plan& plan);

}  // namespace cudafit::apply
