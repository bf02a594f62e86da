#pragma once

#include <map>
#include <string>

#include "core/logs/facts.hpp"

namespace cudafit::logs {

// One match's named groups.
using Captures = std::map<std::string, std::string>;

// Adds each as a fact, in one spelling. A name ending in "cc" is a compute capability ("86" is 8.6) and one ending in
// "_cuda" a CUDA version ("11040" is 11.4). `package` with `version`, `installed` and `wheel` become pkg_NAME.
void add_captures(const Captures& captures, const Fact& seen, Facts& facts);

}  // namespace cudafit::logs
