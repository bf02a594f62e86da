#pragma once

#include <optional>
#include <string>
#include <string_view>

// Paths as text, touching no disk. A path that starts with a drive letter or two backslashes is treated the Windows
// way on either system, so that one system can judge the other's snapshot.
namespace cudafit {

bool is_windows_path(std::string_view path);
bool is_absolute_path(std::string_view path);

// `relative` may be written with "/", which becomes "\" under a Windows folder.
std::string join_path(std::string_view folder, std::string_view relative);
std::string parent_path(std::string_view path);
std::string file_name(std::string_view path);

// Without ".", "..", doubled and trailing separators.
std::string normal_path(std::string_view path);
// These two ignore case in Windows paths. A folder is inside itself.
bool same_path(std::string_view left, std::string_view right);
bool is_inside(std::string_view path, std::string_view folder);

// Where a path stands in a list such as PATH, from 0. Quotation marks and empty entries do not count.
std::optional<std::size_t> place_in_list(std::string_view path, std::string_view list, char separator);

}  // namespace cudafit
