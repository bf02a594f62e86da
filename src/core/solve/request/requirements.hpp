#pragma once

#include <string>

#include "core/projects/project.hpp"
#include "core/solve/solver.hpp"

// Projects and their files into a request, and a plan into a requirements file.
namespace cudafit::solve {

// Adds their wishes, constraints and options, and notes on what was read and left out. Fails for a chosen extra or
// group that none of them has.
Result<> add_projects(const std::vector<projects::Project>& projects, const projects::Choices& choices,
                      Request& request);

// A file for `pip install -r`. What pip cannot install from such a file stands in it as a comment. Variables
// stand in addresses by name again, since their values are often passwords.
std::string requirements_text(const Plan& plan);

}  // namespace cudafit::solve
