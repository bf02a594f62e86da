#pragma once

#include "core/compat/stack.hpp"
#include "sources/python/imports/records.hpp"

namespace cudafit::sources {

// Follows the import of each of `packages` through the source files, and fills in `import_failures` and
// `imports_followed`. Returns the extension modules on the way, as the failures that they would be.
std::vector<ImportFailure> follow_imports(PythonEnvironment& environment, const compat::Stack& stack,
                                          const std::vector<const Package*>& packages, const GoneModules& gone,
                                          std::vector<std::string> user_folders);

}  // namespace cudafit::sources
