#pragma once

#include <string>

#include "core/model/plan.hpp"

namespace cudafit::solve {

// A file for `pip install -r`. What pip cannot install from such a file stands in it as a comment. Variables
// stand in addresses by name again, since their values are often passwords.
std::string requirements_text(const Plan& plan);

}  // namespace cudafit::solve
