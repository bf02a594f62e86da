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
    std::vector<Finding> skipped;  // each with the one fix that `proved_only` kept out
};

struct CombineOptions {
    std::string mirror;           // one that `solve::check_mirror` accepts; may be empty
    std::string index;            // in the place of PyPI; may be empty
    std::vector<FindingId> only;  // if any, findings of other ids are left alone, unless one of these follows from them
    bool proved_only = false;
};

// Takes the fix that `check` puts first, finding by finding. After each, the rest are worked out anew for the machine
// as it will then be, so that they agree with it.
Combination combine_fixes(Snapshot snapshot, const CombineOptions& options = {});

// Whether `fix` can carry it out.
bool can_be_applied(const Fix& fix);
// Makes their fixes fetch packages from a mirror that `solve::check_mirror` accepts, and from `index` in the place of
// PyPI. Either may be empty.
void redirect_fixes(std::vector<Finding>& findings, const Snapshot& snapshot, const std::string& mirror,
                    const std::string& index = {});

}  // namespace cudafit::fix
