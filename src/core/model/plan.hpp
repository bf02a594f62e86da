#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/variables.hpp"
#include "core/model/capability.hpp"
#include "core/model/fix.hpp"

namespace cudafit {

struct PlannedPackage {
    // `wheel`: a CUDA build that the planner chose. `compiled`: pip builds it here, with `variables` set.
    // `manual`: pip cannot install it, and a stage says how. `plain`: pip chooses, within `requirement`.
    enum class Kind { wheel, compiled, manual, plain };
    Kind kind = Kind::plain;
    std::string name;         // normalised: "onnxruntime-gpu"
    std::string version;      // "1.8.1"; empty where pip chooses
    std::string variant;      // "cu101"
    std::string requirement;  // one argument for pip: "torch==1.8.1+cu101", or "torch @ https://..."

    // Where pip finds it. With none of the three, on PyPI or the plan's mirror of it.
    std::string index;  // in the place of PyPI
    std::string extra_index;
    std::string links;  // for --find-links

    std::string wheel;  // its file's name and address, where those are known
    std::string url;
    Variables variables;
    bool build_isolation = true;

    std::optional<Version> cuda;
    std::optional<Version> cudnn;
    std::vector<Target> targets;
    Message reason;
    bool left_to_pip = false;  // the planner has no opinion on its version
};

// A driver, toolkit, cuDNN or compiler that the plan stands on.
struct PlannedTool {
    Version version;       // for a driver to install, the oldest that will do; for a compiler, the newest
    bool install = false;  // false: the machine has it
    std::string name;      // of a compiler: "g++", "Visual Studio"
    std::string location;  // its root if the machine has it, else the address of NVIDIA's installer if known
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

    std::vector<PlannedPackage> packages;
    std::vector<std::string> removals;  // installed packages that stand in the way
    std::string pypi_mirror;
    std::vector<std::string> pip_options;  // for the packages that come from PyPI

    // What to do, in order. A stage whose scope is `manual` needs root or a person, and is never run for them.
    std::vector<Fix> stages;
};

}  // namespace cudafit
