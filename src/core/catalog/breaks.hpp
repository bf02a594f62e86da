#pragma once

#include <string>
#include <vector>

#include "core/python/version_range.hpp"

// What goes wrong between releases although their metadata allows it.
namespace cudafit::catalog {

// `package` within `versions` fails beside `other` within `breaks_from`.
struct Break {
    std::string package;
    python::VersionRange versions;
    std::string other;  // or "python"
    python::VersionRange breaks_from;
    std::string symptom;

    // The ranges that avoid it: "<0.17".
    std::string safe_other() const;
    std::vector<std::string> safe_versions() const;  // later releases first
};
const std::vector<Break>& known_breaks();

// From this release on, code that was written for earlier ones may fail.
struct Change {
    std::string package;
    std::string version;
    std::string key;       // of its sentence in changes.toml
    std::string variable;  // "NAME=1", if one brings back the earlier behaviour
};
const std::vector<Change>& known_changes();

}  // namespace cudafit::catalog
