#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/catalog/builds.hpp"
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
// Before a wheel takes its place: gives it the requirements that the tables know, and changes the packages that it pins
// or that go by it. `build` is null for a package outside the planner's families.
void follow_build(PythonEnvironment& environment, Package& incoming, const catalog::Build* build, const System& system);

// Whether its records say that it was built for this release of torch and its CUDA.
bool is_made_for(const Package& extension, const Package& torch, const PythonEnvironment& environment,
                 const System& system);

}  // namespace cudafit::fix
