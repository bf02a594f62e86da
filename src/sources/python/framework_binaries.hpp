#pragma once

#include "core/catalog/libraries.hpp"
#include "sources/python/environment_files.hpp"

namespace cudafit::sources {

// Loads a framework as its own code would, and fills its `binaries`. Returns the process as it then stands.
binary::Loader scan_framework(Package& package, const catalog::Loading& loading, EnvironmentFiles& files);

}  // namespace cudafit::sources
