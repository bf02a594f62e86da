#pragma once

#include <string>

#include "core/python/requirements_file.hpp"
#include "core/solve/solver.hpp"

// pip's requirements files, into a request and out of a plan.
namespace cudafit::solve {

// Adds the file's wishes, constraints and options, and a note of whatever it leaves out.
Result<> add_requirements(const python::RequirementsFile& file, Request& request);

// A file for `pip install -r`. What pip cannot install from such a file stands in it as a comment. Variables
// stand in addresses by name again, since their values are often passwords.
std::string requirements_text(const Plan& plan);

// Refuses a file that lists packages in another format, by its name: environment.yml, pyproject.toml.
Result<> check_format(std::string_view path);

}  // namespace cudafit::solve
