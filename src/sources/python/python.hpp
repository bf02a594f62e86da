#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/result.hpp"
#include "core/model/python.hpp"
#include "sources/machine/machine.hpp"

// Python environments, read from their files. No interpreter is started.
namespace cudafit::sources {

// From a prefix or an interpreter, without its packages. Nothing if it is neither.
std::optional<PythonEnvironment> read_environment(const std::string& path, const Machine& machine);

// The one that `python` would run here.
std::optional<PythonEnvironment> active_environment(const Machine& machine);
// By path, conda name or program name.
Result<PythonEnvironment> named_environment(const std::string& name, const Machine& machine);
// Those of conda, pyenv, uv and the venv managers, and venvs a few folders below the home and current folders.
std::vector<PythonEnvironment> all_environments(const Machine& machine);

// Fills in `packages`, with their native files and what their own build records say.
void read_packages(PythonEnvironment& environment);

}  // namespace cudafit::sources
