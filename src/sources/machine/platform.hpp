#pragma once

#include <string>
#include <vector>

#include "core/model/snapshot.hpp"
#include "sources/machine/machine.hpp"

// The probes that each system answers in its own way, in the *_linux.cpp and *_windows.cpp files.
// Reading a toolkit or a Python environment, once found, is common to both.
namespace cudafit::sources {

System probe_system(const Machine& machine);
std::vector<Compiler> probe_compilers(const Machine& machine);

// Where this system's installers put toolkits and cuDNN, beyond what variables, the store and environments name.
// A folder that holds none is passed over.
std::vector<std::string> usual_toolkit_roots(const Machine& machine);
std::vector<std::string> usual_cudnn_roots(const Machine& machine);
// The prefixes of the Pythons that the system knows of, and folders in which conda may be installed.
std::vector<std::string> usual_python_prefixes(const Machine& machine);

// Runs last. Adds what the driver did not tell: GPUs that only the bus lists, the kernel module, the registry.
void add_platform_facts(Snapshot& snapshot, const Machine& machine);

}  // namespace cudafit::sources
