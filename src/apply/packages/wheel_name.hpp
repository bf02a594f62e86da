#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/base/version.hpp"

// What the names and addresses of Python packages' files tell.
namespace cudafit::apply {

std::string percent_decoded(std::string_view text);
// The last part of an address, as a file is named on disk: "torch-2.4.1+cu121-cp311-cp311-win_amd64.whl".
std::string file_name_in(std::string_view address);

// The normalised name of the package in a wheel; empty for any other file.
std::string package_in_wheel(const std::string& path);
std::optional<Version> version_in_wheel(const std::string& path);
// The oldest glibc that its manylinux tags allow; nothing if it has none.
std::optional<Version> glibc_of_wheel(std::string_view name);

// Of a requirement, with their brackets: "[and-cuda]". Empty if it has none.
std::string extras_in(std::string_view requirement);
// The normalised name in "NumPy==1.26.4" or "torch @ URL".
std::string package_in_pin(std::string_view pin);

// The wheel of that package in the folder; empty if there is none.
std::string wheel_in(const std::string& folder, std::string_view package);

}  // namespace cudafit::apply
