#pragma once

#include "core/check/checks.hpp"
#include "core/compat/stack.hpp"

// The parts of `check_package_versions`, each about one environment, and what they share.
namespace cudafit::check {

// Companions, NumPy and Python against what each package was built for.
void check_package_versions(const Snapshot& snapshot, const PythonEnvironment& environment, const compat::Stack& stack,
                            Findings& findings);
// The interpreter, files that are gone or shared, leftovers, and what hides a package.
void check_installation(const Snapshot& snapshot, const PythonEnvironment& environment, const compat::Stack& stack,
                        Findings& findings);
void check_requirements(const Snapshot& snapshot, const PythonEnvironment& environment, const compat::Stack& stack,
                        Findings& findings);
void check_managed_packages(const Snapshot& snapshot, const PythonEnvironment& environment, const compat::Stack& stack,
                            Findings& findings);

bool fails_under_its_numpy(const Package& package, const PythonEnvironment& environment, const System& system);

std::string name_and_version(const Package& package);
Evidence found_package(const Package& package);
// The surest of that kind whose provider is the package; null if there is none.
const ImportFailure* failure_in(const PythonEnvironment& environment, ImportFailure::Kind kind,
                                std::string_view package);
// Whether it is sure to end the import of a GPU package, or of one that is there for its own sake.
bool stops_a_program(const ImportFailure& failure, const PythonEnvironment& environment, const compat::Stack& stack);
// Packages load such a file by its path, or within a function, so no import statement is seen to lead there.
bool holds_torch_operators(const Package& package, const std::string& path);
// Says whose import it ends, and where.
Evidence broken_imports(const ImportFailure& failure);

}  // namespace cudafit::check
