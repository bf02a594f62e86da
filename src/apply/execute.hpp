#pragma once

#include <string>
#include <vector>

#include "apply/journal/journal.hpp"
#include "apply/packages/new_environment.hpp"
#include "apply/shell/activation.hpp"
#include "apply/toolkits/nvidia_downloads.hpp"

namespace cudafit::apply {

// Everything that one run is to change.
struct Work {
    Plan plan;
    Supplies supplies;
    std::optional<Libraries> switching;  // present if the plan's toolkit is to become that of new terminals
    std::vector<VariableChange> variables;
    Shell shell = Shell::bash;
    std::string bundled_wheels;  // a folder; packages are downloaded if it is empty
    PythonSupply python;

    bool changes_packages() const;
    bool empty() const { return !changes_packages() && supplies.all().empty() && !switching && variables.empty(); }
};

struct WorkDone {
    std::string environment;
    std::vector<VariableChange> variables;
    std::string variables_place;  // a profile or a registry key
};

// Each step is whole or taken back, and running again goes on from the first that is not done.
Result<WorkDone> execute(const Work& work, Journal& journal, const Store& store, const sources::Machine& machine,
                         const Observer& observer);

}  // namespace cudafit::apply
