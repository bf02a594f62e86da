#pragma once

#include "core/fix/verify.hpp"
#include "core/solve/solver.hpp"

// The parts of `attach_fixes`. Each is about the finding that the verifier is turned to.
namespace cudafit::fix {

// The plan's stages as one fix, unless the rules refute it.
std::optional<Fix> verified_fix(Verifier& verifier, const Plan& plan);
// Narrows each open version to what the packages that stay accept, where pip would otherwise go beyond that.
void narrow_requirements(const Snapshot& snapshot, std::vector<Action>& actions);

// The planner's answers on one machine, by question. Environments that are alike to the planner ask the same ones.
struct PlannerMemory {
    std::map<std::string, std::optional<Plan>> plans;
    std::map<std::string, std::vector<solve::Wish>> near_releases;
    std::map<std::string, std::vector<Fix>> last_resorts;
};

// Those that hold up, the smallest change first.
std::optional<Fix> package_fix(Verifier& verifier, PlannerMemory& memory);
std::vector<Fix> toolkit_fixes(Verifier& verifier);
std::optional<Fix> driver_fix(Verifier& verifier);

// The library from outside the environment whose code the finding is about; empty if it is about none.
std::string foreign_library(const Verifier& verifier);

}  // namespace cudafit::fix
