#pragma once

#include <string>
#include <vector>

#include "core/model/finding.hpp"
#include "core/model/plan.hpp"
#include "core/model/snapshot.hpp"

namespace cudafit::fix {

// The fixes of all findings as one piece of work.
struct Combination {
    // Its stages hold each change once, in this order: InstallToolkit, InstallCudnn, CreateEnvironment, RemovePackages,
    // InstallPackages, ChangeVariable, SelectToolkit. The rest describes them.
    Plan plan;
    std::vector<Finding> taken;    // each with the one fix that the plan holds
    std::vector<Finding> by_hand;  // what needs root or a person
};

// Takes each error's and warning's smallest fix, root cause first. After each, the rest are worked out anew for the
// machine as it will then be, so that they agree with it. Packages come from `mirror`, which `solve::check_mirror`
// accepts, and from `index` in the place of PyPI; either may be empty.
Combination combine_fixes(Snapshot snapshot, const std::string& mirror = {}, const std::string& index = {});

}  // namespace cudafit::fix
