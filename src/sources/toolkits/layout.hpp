#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/model/toolkit.hpp"
#include "sources/machine/machine.hpp"

// Where NVIDIA's, conda's, pip's and the distributions' packages keep things under a root, and how they note versions.
namespace cudafit::sources {

// Existing ones, each once whatever links lead to it.
std::vector<std::string> library_folders_of(const std::string& root);
std::vector<std::string> include_folders_of(const std::string& root);

// The value of "#define NAME 123".
std::optional<int> defined_number(std::string_view header, std::string_view name);
// From the three macros that hold its parts.
std::optional<Version> defined_version(std::string_view header, const std::array<const char*, 3>& names);
// Lines of "name = value", by the name in lower case. The first of a name counts.
std::map<std::string, std::string> settings_in(std::string_view text);
// The 12.4.127 of a library that is, or links to, libcudart.so.12.4.127.
std::optional<Version> version_in_file_name(const std::string& library);
// From the name of its record in a conda prefix.
std::optional<Version> conda_package_version(const std::string& prefix, const std::string& package);

Origin origin_of(const std::string& root, const Machine& machine);

}  // namespace cudafit::sources
