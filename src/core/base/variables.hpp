#pragma once

#include <map>
#include <optional>
#include <string>

namespace cudafit {

// Environment variables by name. On Windows, where case does not matter, names are in upper case ("PATH").
using Variables = std::map<std::string, std::string>;

inline std::optional<std::string> value_of(const Variables& variables, const std::string& name) {
    const auto found = variables.find(name);
    return found == variables.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace cudafit
