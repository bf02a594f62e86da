#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/action.hpp"
#include "core/model/snapshot.hpp"
#include "core/python/version_range.hpp"

namespace cudafit::fix {

// The machine once these are done. What they do not replace stays as it was read; a new package is what the tables say
// of it; what only probing again could tell becomes unknown. Packages change in the main environment, whose place a new
// environment takes.
Snapshot simulate(Snapshot snapshot, const std::vector<Action>& actions);

// The end of an open range, which is what pip takes: "1.999" of "<2". Nothing if the range is empty.
std::optional<Version> top_of(const python::VersionRange& range);

// The part of `simulate` that changes packages.
void install_packages(PythonEnvironment& environment, const InstallPackages& action, const System& system);

}  // namespace cudafit::fix
