#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/fix.hpp"

namespace cudafit {

// A driver, toolkit, cuDNN or compiler that the plan stands on.
struct PlannedTool {
    Version version;       // for a driver to install, the oldest that will do; for a compiler, the newest
    bool install = false;  // false: the machine has it
    std::string name;      // of a compiler: "g++", "Visual Studio"
    std::string location;  // its root if the machine has it, else the address of NVIDIA's installer if known
    Message reason;
    std::optional<Version> assumed_at_least;  // of a driver that was not seen
};

// A package of the whole set, as the resolver chose it.
struct ResolvedRelease {
    std::string name;  // normalised
    std::string version;
    bool is_source = false;  // it has no wheel for the target
    // It belongs to PyPI's build of torch, whose metadata stood in for the planned build's. Nothing pins it.
    bool of_stand_in = false;
};

// A requirement that the plan does not keep to.
struct MovedPin {
    std::string name;
    std::string asked;  // "==1.7.1"
    std::string taken;  // empty if it is left out
    Message reason;
};

struct Plan {
    std::optional<PlannedTool> driver;
    std::optional<PlannedTool> toolkit;  // absent when nothing needs one
    std::optional<PlannedTool> cudnn;
    std::optional<PlannedTool> compiler;

    std::optional<Version> python;  // absent when no Python package was asked for
    Message python_reason;
    bool new_environment = false;
    std::string environment;  // the prefix; relative to the current folder if new, empty if unknown
    std::string interpreter;
    std::string conda_name;  // of a new conda environment

    std::vector<PlannedPackage> packages;
    std::vector<std::string> removals;  // installed packages that stand in the way
    std::string pypi_mirror;
    std::vector<std::string> pip_options;  // from a requirements file, for every command
    Variables address_variables;           // those that such a file put into addresses

    std::string project_name;
    std::vector<std::string> files_read;
    std::optional<std::vector<ResolvedRelease>> resolved;  // absent if only the tables were asked
    std::string as_of;                                     // "2023-12-01"; empty for today's releases
    std::vector<MovedPin> moved;

    // What to do, in order. A stage whose scope is `manual` needs root or a person, and is never run for them.
    std::vector<Fix> stages;
    // What the person does afterwards: activating, and trying it on the GPU. No actions if there is nothing to try.
    Fix finish;

    std::vector<Action> actions() const {
        std::vector<Action> all;
        for (const Fix& stage : stages) all.insert(all.end(), stage.actions.begin(), stage.actions.end());
        return all;
    }
};

}  // namespace cudafit
