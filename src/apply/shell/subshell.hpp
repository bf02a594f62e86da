#pragma once

#include <vector>

#include "apply/shell/variable_change.hpp"
#include "apply/store/store.hpp"
#include "sources/machine/machine.hpp"
#include "system/process.hpp"

namespace cudafit::apply {

// An interactive shell in which the changes hold. They are applied again after the user's own start-up files, which
// often put a toolkit on PATH themselves.
Result<Launch> subshell_with(const std::vector<VariableChange>& changes, Shell shell, const Store& store,
                             const sources::Machine& machine);

}  // namespace cudafit::apply
