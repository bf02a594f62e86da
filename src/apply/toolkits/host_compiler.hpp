#pragma once

#include <vector>

#include "apply/shell/variable_change.hpp"
#include "apply/store/store.hpp"
#include "core/model/toolkit.hpp"
#include "sources/machine/machine.hpp"

// On Windows nvcc needs a Visual Studio toolset brought into the environment. On Linux there is nothing to do.
namespace cudafit::apply {

// What vcvarsall.bat sets for the newest toolset that the toolkit accepts; nothing if such a one is already set up,
// or none is installed. The script takes seconds, so its effect is kept in the store.
std::vector<VariableChange> host_compiler_changes(const Toolkit& toolkit, const Workspace& here);

// For every new terminal: only that toolset's folder on PATH, from which nvcc finds the rest.
std::vector<VariableChange> lasting_host_compiler_changes(const Toolkit& toolkit, const sources::Machine& machine);

// Whether Visual Studio is installed, but with no toolset that the toolkit accepts.
bool lacks_host_compiler(const Toolkit& toolkit, const sources::Machine& machine);

}  // namespace cudafit::apply
