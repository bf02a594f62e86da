#pragma once

#include "cli/command.hpp"

// `install --from DIR`.
namespace cudafit::cli {

// A folder, or the manifest in one.
bool is_bundle_path(const std::string& path);
Result<int> install_bundle(const Invocation& invocation);

}  // namespace cudafit::cli
