#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/finding.hpp"
#include "core/solve/solver.hpp"

namespace cudafit::fix {

// Tries plans as cures for one finding.
class Trial {
public:
    // `before` is what the rules find on the snapshot as it is.
    Trial(const Snapshot& snapshot, const Finding& finding, const std::vector<Finding>& before);

    // The snapshot, with the finding's environment as its main one.
    const Snapshot& snapshot() const { return snapshot_; }
    const Finding& finding() const { return finding_; }
    // The package that the finding is about; null if it is about none.
    const Package* package() const;

    // The library from outside the environment whose code the finding is about; empty if it is about none.
    std::string foreign_library() const;

    // The plan as a fix, if the rules no longer find the fault once it is carried out, and find no new error.
    std::optional<Fix> attempt(const Plan& plan) const;
    // The new faults that a rule's own repair brings, of those as grave as the finding; nothing if the finding stays.
    std::optional<std::vector<Finding>> rehearse(const Fix& repair) const;

private:
    Snapshot snapshot_;
    const Finding& finding_;
    const std::vector<Finding>& before_;
};

// Those that hold up, the smallest change first.
std::vector<Fix> package_fixes(const Trial& trial);
std::vector<Fix> toolkit_fixes(const Trial& trial);
// The finding's own fixes that hold up. Those for a person to carry out cannot be tried, and stay.
std::vector<Fix> tried_repairs(const Trial& trial);

}  // namespace cudafit::fix
