#pragma once

#include <string>

#include "core/projects/project.hpp"
#include "core/solve/solver.hpp"

// Projects and their files, into a request.
namespace cudafit::solve {

// Adds their wishes, constraints and options, and notes on what was read and left out. Fails for a chosen extra or
// group that none of them has.
Result<> add_projects(const std::vector<projects::Project>& projects, const projects::Choices& choices,
                      Request& request);

}  // namespace cudafit::solve
