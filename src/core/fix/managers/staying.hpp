#pragma once

#include <string>
#include <vector>

#include "core/compat/stack.hpp"

namespace cudafit::fix {

// What the packages that stay require and have today, which a change must keep met. The dependencies of what is
// `installed` are left out: they may move with it, and the installer reads their requirements by itself.
std::vector<compat::Demand> demands_to_keep(const PythonEnvironment& environment, const System& system,
                                            const std::vector<std::string>& installed,
                                            const std::vector<std::string>& removed);

}  // namespace cudafit::fix
