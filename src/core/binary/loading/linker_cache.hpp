#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cudafit::binary {

// The paths that the bytes of an ld.so.cache give for a library, in its order and for every architecture.
// Builds for particular processors (glibc-hwcaps) are left out: each has a plain twin.
std::vector<std::string> linker_cache_paths(std::string_view cache, std::string_view name);

}  // namespace cudafit::binary
