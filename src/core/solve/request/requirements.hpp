#pragma once

#include <string>

#include "core/python/requirements_file.hpp"
#include "core/solve/solver.hpp"

// pip's requirements files, into a request.
namespace cudafit::solve {

// Adds the file's wishes, constraints and options, and a note of whatever it leaves out.
Result<> add_requirements(const python::RequirementsFile& file, Request& request);

// Refuses a file that lists packages in another format, by its name: environment.yml, pyproject.toml.
Result<> check_format(std::string_view path);

}  // namespace cudafit::solve
