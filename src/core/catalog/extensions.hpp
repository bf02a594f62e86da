#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/variables.hpp"
#include "core/catalog/builds.hpp"

// The packages with GPU code that the planner chooses beside the frameworks, whichever way they are installed.
namespace cudafit::catalog {

struct Extension {
    enum class Compiling { briefly, at_length, on_use };

    std::vector<std::string> names;  // the family's, then patterns for its distributions
    std::vector<std::string> needs;  // families
    std::string repository;          // "owner/name", in lower case
    Compiling compiling = Compiling::briefly;
    Variables variables;  // for its build, with the placeholders of builds/extensions.tsv
    std::vector<std::string> build_needs;
    int job_gib = 2;
    std::optional<Capability> oldest_gpu;
    bool imports_torch = false;
};

// One without names for a distribution that is not listed.
const Extension& extension_named(std::string_view distribution);
// The same by the address of its source code.
const Extension& extension_at(std::string_view address);

// family_of, but empty for an extension that check and fix treat as any other package.
std::string framework_of(std::string_view distribution);

// Nothing if the platform has the distribution. Else the name of what takes its place, empty if nothing does.
std::optional<std::string> stand_in_for(std::string_view distribution, Platform platform);

}  // namespace cudafit::catalog
