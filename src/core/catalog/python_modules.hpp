#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/python.hpp"
#include "core/python/requirement.hpp"

// Modules, and the packages that they come from. Packages go by normalised name.
namespace cudafit::catalog {

// For a top-level name. An unknown Python has every module that any had.
bool is_standard_module(std::string_view name, const std::optional<Version>& python);
// Whether Python has it before it looks into any folder of the user's.
bool is_loaded_at_start(std::string_view name);

// What is known to supply the module; nothing is guessed from its name, which anyone can take on PyPI.
std::optional<python::Requirement> provider_of(std::string_view module);
// Whether the package is named after the module, or known to have it: absl-py for absl.
bool may_provide(std::string_view package, std::string_view module);

struct Importing {
    std::vector<std::string> enforces;
    std::vector<std::string> least;
    std::vector<std::string> entries;
    std::string optional;
    std::string with;
};

// See data/python/importing.tsv. Empty for most packages.
Importing importing_of(const Package& package);

}  // namespace cudafit::catalog
