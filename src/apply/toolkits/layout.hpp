#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apply/store/store_change.hpp"

// From the shapes in which NVIDIA ships things to the one that nvcc, CMake and PyTorch look for.
namespace cudafit::apply {

// The one folder in which an unpacked archive keeps everything; `unpacked` itself if there is none.
std::string top_folder(const std::string& unpacked);

struct ToolkitPart {
    std::string name;  // the component's short name
    std::string root;
};

// Moves the parts into the store's toolkit of that version, which must then have a compiler, and adds what NVIDIA's
// installer would have: lib64 and version.json.
Result<Installed> assemble_toolkit(const StoreChange& change, const std::vector<ToolkitPart>& parts,
                                   const Version& version);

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
