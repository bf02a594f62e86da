#pragma once

#include <vector>

#include "apply/bundle/bundle.hpp"
#include "core/model/snapshot.hpp"

namespace cudafit::apply {

// The driver, Python and Visual C++ runtime, as far as the plan needs them and the target is not known to have them.
// Each has a path if its address is that of a file. `linux_python` is the address of a relocatable Python, if any.
std::vector<Prerequisite> prerequisites_of(const Plan& plan, const Snapshot& target, const std::string& linux_python);

bool lacks_python(const Plan& plan, const Snapshot& target);

}  // namespace cudafit::apply
