#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/catalog/builds.hpp"

// Projects that have no CUDA wheel of their own: they are compiled on the user's machine (OpenCV, llama-cpp-python,
// flash-attn, SageAttention) or only stand on torch (ultralytics, YOLOv5).
namespace cudafit::catalog {

// The conditions of one release, which hold until the next release in the table.
struct ProjectRelease {
    std::string project;  // "opencv", "llama-cpp-python", "flash-attn", "sageattention", "ultralytics", "yolov5"
    std::string version;  // empty for whatever is current
    python::VersionRange python;
    python::VersionRange torch;  // empty if it does not use torch
    python::VersionRange cuda;   // the toolkits that build it; empty if nothing is compiled
    python::VersionRange cudnn;  // empty if it does not use cuDNN
    std::optional<Capability> min_capability;
    // From a capability up: the oldest toolkit, or nothing if this release has no code for it.
    std::map<Capability, std::optional<Version>> toolkit_floors;
    std::string option;  // the CMake option that turns CUDA on: "GGML_CUDA"
    std::string caution;
    std::string address;  // of its source code, where PyPI lacks the release
    std::string source;

    bool is_compiled() const { return !cuda.empty(); }
    bool serves(Capability gpu) const;
    // Whether this toolkit builds it for this GPU, as far as the project goes.
    bool builds_with(const Version& toolkit, Capability gpu) const;
};

// Oldest first; none for a name that is not such a project. One version may have several entries, for ranges of torch.
std::vector<ProjectRelease> project_releases(std::string_view project, Platform platform);

// The entries in force at `version`; none if it is older than the table.
std::vector<ProjectRelease> project_release(std::string_view project, std::string_view version, Platform platform);

}  // namespace cudafit::catalog
