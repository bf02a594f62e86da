#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/result.hpp"

// From the shapes in which NVIDIA ships things to the one that nvcc, CMake and PyTorch look for.
namespace cudafit::apply {

// The one folder in which an unpacked archive keeps everything; `unpacked` itself if there is none.
std::string top_folder(const std::string& unpacked);

// Moves a component's files into a toolkit.
Result<> add_component_files(const std::string& component_root, const std::string& name, const std::string& tree);

// Checks that there is a compiler, and adds what NVIDIA's installer would have: lib64 and version.json.
Result<> complete_toolkit(const std::string& tree, const Version& version);

// An unpacked cuDNN of any generation.
struct CudnnFiles {
    std::optional<Version> version;
    bool for_windows = false;
    struct Move {
        std::string path;
        std::string name;  // in a toolkit
    };
    std::vector<Move> moves;
};

// Empty if there is no cuDNN library below the folder.
std::optional<CudnnFiles> find_cudnn_files(const std::string& unpacked);

}  // namespace cudafit::apply
