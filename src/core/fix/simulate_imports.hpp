#pragma once

#include <string>

#include "core/model/snapshot.hpp"

// What changes to packages and to the import path do to what `import` meets.
namespace cudafit::fix {

// Once the package of that name is installed. Unless it is the `same_release` again, its dependencies come with it.
void follow_installation(PythonEnvironment& environment, const std::string& name, bool same_release,
                         const System& system);
// Before it is removed.
void follow_removal(PythonEnvironment& environment, const std::string& name);
// Another build of the same release has the same Python code, and so lacks the same names.
void keep_missing_names(PythonEnvironment& environment, const PythonEnvironment& earlier);
// Once PYTHONPATH or PYTHONNOUSERSITE has changed.
void follow_import_path(Snapshot& snapshot, const std::string& variable);

}  // namespace cudafit::fix
