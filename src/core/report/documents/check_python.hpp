#pragma once

#include <functional>

#include "core/report/document.hpp"

namespace cudafit::report {

inline constexpr std::size_t layer_name_width = 10;

// The packages that bear on the GPU: those known by name, those with kernels of their own and those with findings.
std::vector<const Package*> packages_to_show(const PythonEnvironment& environment, const Diagnosis& diagnosis);
// The tone of the worst error or warning, consequences included, for which `concerns` holds; else `otherwise`.
Tone worst_tone(const Diagnosis& diagnosis, const std::function<bool(const Finding&)>& concerns, Tone otherwise);

// The environment's line, starting with `lead`, and one for each of its packages.
void add_environment(Document& document, const Text& lead, const PythonEnvironment& environment,
                     const Snapshot& snapshot);
// With "~" for the home folder.
std::string short_path(const std::string& path, const System& system);

}  // namespace cudafit::report
