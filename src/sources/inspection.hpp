#pragma once

#include "core/base/result.hpp"
#include "core/model/inspection.hpp"
#include "sources/machine/machine.hpp"

namespace cudafit::sources {

// Reads a library, program, wheel or folder. A folder's wheels follow it as entries of their own.
// Fails if the path cannot be read or is none of those.
Result<std::vector<Inspected>> inspect_path(const std::string& path, const Machine& machine);

}  // namespace cudafit::sources
