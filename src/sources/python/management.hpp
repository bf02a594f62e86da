#pragma once

#include "core/model/python.hpp"
#include "sources/machine/machine.hpp"

namespace cudafit::sources {

// Fills in `management`, and each package's `conda_name`. Call it after `read_packages`. No program is started.
void read_management(PythonEnvironment& environment, const Machine& machine);

// The uv, Poetry or pixi project whose sync decides what the environment holds.
std::optional<PythonProject> project_of(const PythonEnvironment& environment, const Machine& machine);

// On PATH, or where its installer puts it.
ManagerProgram find_manager(const std::string& name, const Machine& machine);
// An address as a snapshot may hold it: without user, password, token and query.
std::string without_credentials(const std::string& address);

}  // namespace cudafit::sources
