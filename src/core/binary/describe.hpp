#pragma once

#include "core/binary/binary_cache.hpp"

namespace cudafit::binary {

// What the file itself tells, without its libraries. Its format is unknown if it is no binary or cannot be read.
Binary describe(BinaryCache& cache, const std::string& path);

// The same without reading the GPU code.
Binary describe_headers(BinaryCache& cache, const std::string& path);

// Its format is unknown if it is no static library.
Binary describe_static_library(Source& source, const std::string& path);

// Offers the file's constants in overlapping pieces until `found` holds for one. A huge section is not searched.
bool search_constants(BinaryCache& cache, const std::string& path,
                      const std::function<bool(const std::string&)>& found);

// Ends in .so, .so.1.2, .dll or .pyd.
bool is_named_like_library(std::string_view path);
bool is_python_extension(const std::string& name);
// Whether it is one of NVIDIA's libraries, going by its name and by the folders of NVIDIA's wheels.
bool is_nvidia_file(const std::string& path);
// Whether it holds GPU code or is linked with one of NVIDIA's libraries.
bool uses_cuda(const Module& module);
bool uses_torch(const Module& module);

}  // namespace cudafit::binary
