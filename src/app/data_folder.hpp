#pragma once

#include <string>

#include "core/base/result.hpp"

namespace cudafit::app {

// Uses the files of `folder` in the place of the built-in data files of the same names.
Result<> overlay_data(const std::string& folder);

}  // namespace cudafit::app
