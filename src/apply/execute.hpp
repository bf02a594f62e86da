#pragma once

#include <string>
#include <vector>

#include "apply/journal/journal.hpp"
#include "apply/toolkits/installing.hpp"
#include "core/model/action.hpp"

namespace cudafit::apply {

// The actions of one run, and where their files come from.
struct Work {
    std::vector<Action> actions;
    std::vector<NvidiaDownload> downloads;  // one for each InstallToolkit and InstallCudnn, in order
    std::string bundled_wheels;             // a folder; with one, nothing is fetched from the network
    std::string bundled_python;             // the archive of a relocatable build
};

struct WorkDone {
    std::string environment;
    std::vector<VariableChange> variables;
    std::string variables_place;  // a profile or a registry key
};

// False for what needs root or a person, which `execute` passes over.
bool can_execute(const Action& action);

// Puts each step in the journal. A step is whole or taken back, and running again goes on from the first that is not
// done. Variables go into the profile of `shell`.
Result<WorkDone> execute(const Work& work, Shell shell, const Workspace& here);

}  // namespace cudafit::apply
