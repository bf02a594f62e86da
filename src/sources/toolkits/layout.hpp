#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "core/base/version.hpp"
#include "core/model/toolkit.hpp"
#include "sources/machine/machine.hpp"

// Where NVIDIA's, conda's, pip's and the distributions' packages keep things under a root.
namespace cudafit::sources {

// The first of these files that exists under `root`; empty if none does.
std::string first_file(const std::string& root, std::initializer_list<std::string_view> names);
// The paths that match a pattern whose parts may end in "*": "targets/*/lib".
std::vector<std::string> matching_paths(const std::string& root, std::string_view pattern);
void append(std::vector<std::string>& paths, const std::vector<std::string>& more);

// Existing ones, each once whatever links lead to it.
std::vector<std::string> distinct_folders(std::vector<std::string> paths);
std::vector<std::string> library_folders_of(const std::string& root);
std::vector<std::string> include_folders_of(const std::string& root);

// The value of "#define NAME 123".
std::optional<int> defined_number(std::string_view header, std::string_view name);
// The 12.4.127 of a library that is, or links to, libcudart.so.12.4.127.
std::optional<Version> version_in_file_name(const std::string& library);
// From the name of its record in a conda prefix.
std::optional<Version> conda_package_version(const std::string& prefix, const std::string& package);

Origin origin_of(const std::string& root, const Machine& machine);

}  // namespace cudafit::sources
