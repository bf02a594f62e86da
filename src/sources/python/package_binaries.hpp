#pragma once

#include "core/model/python.hpp"
#include "sources/machine/machine.hpp"

namespace cudafit::sources {

// Reads each package's `native_files` into its `binaries`, and fills in what only they tell.
void scan_packages(PythonEnvironment& environment, const Machine& machine);

}  // namespace cudafit::sources
