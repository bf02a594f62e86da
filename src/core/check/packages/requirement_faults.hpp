#pragma once

#include <string>
#include <vector>

#include "core/compat/stack.hpp"
#include "core/model/finding.hpp"

namespace cudafit::check {

// A package that the GPU stack lacks, or has in a version that does not serve.
struct RequirementFault {
    std::string name;                        // empty if only a module is known to be missing
    const Package* asker = nullptr;          // the one whose need weighs most
    std::vector<compat::Demand> unmet;       // the asker's first; none if only its code shows the need
    const ImportFailure* failure = nullptr;  // null if importing does not meet it
    bool missing = false;
    Severity severity = Severity::note;
};

// Each package once. They borrow from the environment.
std::vector<RequirementFault> requirement_faults(const PythonEnvironment& environment, const compat::Stack& stack,
                                                 const System& system);

// Whether the rules made that finding of it.
bool is_told_by(const RequirementFault& fault, const Finding& finding, const PythonEnvironment& environment);

}  // namespace cudafit::check
