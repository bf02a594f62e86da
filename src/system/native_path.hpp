#pragma once

#include <filesystem>
#include <string_view>

// For source files only: <filesystem> is slow to compile.
namespace cudafit {

// Every path given to std::filesystem or a file stream must pass through this. On Windows, GCC 12 takes the bytes
// of a plain std::string for Latin-1, so that no Chinese path is found. path::string() does give UTF-8.
inline std::filesystem::path native_path(std::string_view path) { return std::u8string(path.begin(), path.end()); }

}  // namespace cudafit
