#pragma once

#include <functional>

#include "core/model/finding.hpp"
#include "core/model/snapshot.hpp"
#include "core/report/page.hpp"

namespace cudafit::report {

// The packages that bear on the GPU: those known by name, those with kernels of their own and those with findings.
std::vector<const Package*> packages_to_show(const PythonEnvironment& environment, const Diagnosis& diagnosis);
// The tone of the worst error or warning, consequences included, for which `concerns` holds; else `otherwise`.
Tone worst_tone(const Diagnosis& diagnosis, const std::function<bool(const Finding&)>& concerns, Tone otherwise);

// The environment's line, starting with `lead`, and one for each of its packages.
void write_environment(Page& page, const std::string& lead, const PythonEnvironment& environment,
                       const Snapshot& snapshot, const Diagnosis& diagnosis);
// Safe to print, with "~" for the home folder.
std::string short_path(const std::string& path, const System& system);

}  // namespace cudafit::report
