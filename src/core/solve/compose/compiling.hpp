#pragma once

#include <string>
#include <vector>

#include "core/catalog/extensions.hpp"
#include "core/model/plan.hpp"
#include "core/solve/search/search.hpp"

// How pip is to compile a package on the plan's machine.
namespace cudafit::solve {

// As many as fit in the memory, and no more than there are cores. Where the memory is unknown, as many as fit in 16
// GiB.
int compiler_jobs(const ProcessLimits& limits, int job_gib);

class Compilation {
public:
    Compilation(const Selection& selection, const Plan& plan, std::string host_compiler);

    // Makes it a compiled package. `cmake_option` is what turns CUDA on in a project that is built by CMake alone.
    void prepare(PlannedPackage& package, const std::string& cmake_option = {}) const;
    // What must be installed before a build without isolation.
    std::vector<std::string> needs_of(const std::string& name) const;

private:
    Variables variables_for(const catalog::Extension& extension) const;

    const Selection& selection_;
    const Plan& plan_;
    std::string host_compiler_;
    const Offer* torch_;
    std::vector<Capability> targets_;
};

}  // namespace cudafit::solve
