#pragma once

#include <string>
#include <vector>

#include "apply/journal/journal.hpp"
#include "apply/packages/import_trial.hpp"
#include "apply/packages/new_environment.hpp"
#include "apply/toolkits/installing.hpp"
#include "core/model/action.hpp"
#include "core/model/snapshot.hpp"

namespace cudafit::apply {

// An environment in which nothing that works may break: the requirements of the packages that stay bind the installer,
// and the whole run is taken back if a GPU package that imported before no longer does.
struct Guard {
    std::string environment;  // its interpreter
    System system;
    std::optional<Version> driver_cuda;
};

// The actions of one run, and where their files come from.
struct Work {
    std::vector<Action> actions;
    std::vector<NvidiaDownload> downloads;  // one for each InstallToolkit and InstallCudnn, in order
    PythonSource source;
    std::optional<Guard> guard;
    Host host;  // what the wheels must run on; without GPUs, only their symbols are judged
};

struct WorkDone {
    std::string environment;
    std::vector<VariableChange> variables;
    std::string variables_place;       // a profile or a registry key
    bool has_kernel = false;           // Jupyter lists the environment
    std::vector<ImportTrial> imports;  // of the guarded environment, afterwards
};

// False for what needs root or a person, which `execute` passes over.
bool can_execute(const Action& action);

// Puts each step in the journal. A step is whole or taken back, and running again goes on from the first that is not
// done. Variables go into the profile of `shell`.
Result<WorkDone> execute(const Work& work, Shell shell, const Workspace& here);

}  // namespace cudafit::apply
