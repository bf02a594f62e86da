#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/result.hpp"
#include "core/base/shell.hpp"
#include "core/model/finding.hpp"
#include "core/model/plan.hpp"
#include "core/model/snapshot.hpp"

// The options and variables that build a project for a machine's GPUs.
namespace cudafit::solve {

enum class Project { opencv, llama_cpp, llama_cpp_python, torch_extension, cmake, nvcc };

// In the order of the enumerators.
const std::vector<std::string>& project_names();

struct BuildRequest {
    Project project = Project::nvcc;
    std::string version;  // of the project, or of torch for an extension; empty if open
    std::optional<Version> cuda;
    std::optional<Version> cudnn;
    Shell shell = Shell::bash;
};

// From "opencv", "opencv==4.9", "OpenCV 4.9.0" or "torch-extension==2.4.1+cu121".
Result<BuildRequest> parse_build_request(std::string_view text);

struct BuildFlags {
    std::string project;
    std::string version;
    std::vector<Gpu> gpus;
    std::vector<Capability> targets;
    // `install` marks what the machine lacks and is assumed.
    PlannedTool toolkit;
    std::optional<PlannedTool> cudnn;
    std::optional<PlannedTool> compiler;
    std::string torch;

    Variables variables;
    std::vector<std::string> options;
    std::vector<Fix> preparations;  // installing what is assumed
    std::vector<Action> steps;
};

struct FlagsOutcome {
    std::optional<BuildFlags> flags;  // absent for a pairing that is known not to build
    Diagnosis diagnosis;
};

FlagsOutcome build_flags(const Snapshot& snapshot, const BuildRequest& request);

}  // namespace cudafit::solve
