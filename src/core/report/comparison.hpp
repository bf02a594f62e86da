#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "core/model/finding.hpp"
#include "core/model/snapshot.hpp"
#include "core/report/page.hpp"

namespace cudafit::report {

// One fact that can decide whether a program runs. Paths, serial numbers and unrelated packages are none.
struct ComparedFact {
    std::string key;  // "driver", "package:torch", "variable:CUDA_VISIBLE_DEVICES"
    std::string value;

    bool operator==(const ComparedFact&) const = default;
};

// Machines that agree in every such fact.
struct MachineGroup {
    std::vector<std::string> names;
    std::vector<ComparedFact> facts;
    Diagnosis diagnosis;
};

void add_to_groups(std::vector<MachineGroup>& groups, const std::string& name, const Snapshot& snapshot);
// The errors and warnings of all groups.
Diagnosis joint_diagnosis(const std::vector<MachineGroup>& groups);

void write_comparison(Page& page, const std::vector<MachineGroup>& groups);
nlohmann::ordered_json comparison_json(const std::vector<MachineGroup>& groups, const Style& style);

}  // namespace cudafit::report
