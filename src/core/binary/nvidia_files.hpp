#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/version.hpp"

// What NVIDIA's own libraries tell about themselves without being loaded.
namespace cudafit::binary {

class BinaryCache;
class FileTree;

// Whether this libcuda is the toolkit's link-time stub, whose cuInit does nothing but return an error.
bool is_driver_stub(const FileTree& tree, const std::string& path);

struct CudnnFile {
    std::optional<Version> version;
    std::optional<int> cuda_major;
};

// For any of cuDNN's libraries, of either system. From version 8 the answer lies in the parts beside it.
CudnnFile read_cudnn(const FileTree& tree, const std::string& path);
CudnnFile read_cudnn(BinaryCache& cache, const std::string& path);

// The CUDA release of an NVRTC or NVVM, from the name of NVRTC's built-ins near it; else the major of its own name.
std::optional<Version> cuda_of_compiler(const FileTree& tree, const std::string& path);

// The parts that libcudnn.so.9 or cudnn64_8.dll opens when it is used, the one that reports the version first.
// None for a cuDNN that is one file, and for any other name.
std::vector<std::string> cudnn_parts(const std::string& name);

}  // namespace cudafit::binary
