#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace cudafit::python {

enum class Truth { no, unknown, yes };

// The values of markers' variables, by name. One that is absent is unknown, and so is the patch number of a
// "python_full_version" such as "3.11".
using MarkerFacts = std::map<std::string, std::string, std::less<>>;

// What an environment marker (PEP 508) comes to; nothing if it is not one. The empty marker holds.
std::optional<Truth> evaluate_marker(std::string_view marker, const MarkerFacts& facts);

}  // namespace cudafit::python
