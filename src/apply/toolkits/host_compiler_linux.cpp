#include "apply/toolkits/host_compiler.hpp"

namespace cudafit::apply {

std::vector<VariableChange> host_compiler_changes(const Toolkit& /*toolkit*/, const Workspace& /*here*/) { return {}; }

std::vector<VariableChange> lasting_host_compiler_changes(const Toolkit& /*toolkit*/,
                                                          const sources::Machine& /*machine*/) {
    return {};
}

bool lacks_host_compiler(const Toolkit& /*toolkit*/, const sources::Machine& /*machine*/) { return false; }

}  // namespace cudafit::apply
