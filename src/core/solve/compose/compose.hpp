#pragma once

#include <vector>

#include "core/model/plan.hpp"
#include "core/model/snapshot.hpp"
#include "core/solve/search/search.hpp"
#include "core/solve/solver.hpp"

// From a selection to a plan, and the stages that install each of its parts on one particular system.
namespace cudafit::solve {

// The newest Python that nearly every other package has wheels for.
inline const Version usual_python{3, 13};

// Whether it allows some patch release of that Python.
bool allows_series(const python::VersionRange& range, const Version& python);
// With what is not known of it taken to be as usual.
System system_to_plan_for(const Snapshot& snapshot);

// Turns a selection into what to install, where, and by which commands.
Plan compose_plan(const Snapshot& snapshot, const Request& request, Problem problem, Selection selection,
                  const std::vector<Wish>& newer_than_tables = {});

// The plan's packages for its Python: the selection's, then the limits they need, then what passes through.
std::vector<PlannedPackage> packages_of(const Request& request, const Problem& problem, const Selection& selection,
                                        const Plan& plan, const std::string& host_compiler);

// Left alone, pip takes the newest cuDNN, which may have dropped the GPU or need a newer driver. Nothing if it will do.
std::optional<PlannedPackage> cudnn_limit(const Version& cuda, int cudnn_major, Machine machine);

// The version of the environment to plan for, unless it cannot take CUDA wheels at all.
std::optional<Version> present_python(const Snapshot& snapshot);

// Fills in the plan's Python, one of `pythons`, and its environment.
void choose_environment(const Snapshot& snapshot, const Request& request, const PythonSet& pythons, Plan& plan);
Fix environment_stage(const Snapshot& snapshot, const Plan& plan, Destination destination, Installer installer);
// Nothing for a Python that is not activated, such as the system's.
std::optional<ActivateEnvironment> activation_of(const PythonEnvironment& environment, const Snapshot& snapshot);
Fix finishing_stage(const Snapshot& snapshot, const Plan& plan, Installer installer);

// Never `automatic`, nor one that cannot serve the plan's system and Python.
Installer installer_for(const Snapshot& snapshot, const Plan& plan, Installer asked);

// How a set that was resolved is installed.
struct InstallOrder {
    bool is_exact = false;  // pip would add what was left out, or fetch early what is built late
    // The names of those whose dependencies are not known, and so are left to pip.
    std::vector<std::string> first;
    std::vector<std::string> last;
};

// The new environment if there is one, the removals, then the installations, for pip, uv or conda.
std::vector<Fix> package_stages(const Snapshot& snapshot, const Plan& plan, Installer installer,
                                const InstallOrder& order = {});
// The plan with other packages, and the stages for them.
Plan with_packages(Plan plan, std::vector<PlannedPackage> packages, const InstallOrder& order, const Snapshot& snapshot,
                   const Request& request);

// `needed` is the oldest driver that will do; an empty version means any that knows the GPUs.
Fix driver_stage(const Snapshot& snapshot, const Version& needed);
Fix toolkit_stage(const System& system, const Version& cuda);
Fix cudnn_stage(const System& system, const Version& cudnn, const Version& cuda, const std::string& toolkit_root = {});
Fix compiler_stage(const System& system, const PlannedTool& compiler, const Version& cuda);
Fix selection_stage(const SelectToolkit& selection);

// The address of NVIDIA's own installer for this system; empty if it is not known.
std::string toolkit_installer(const System& system, const Version& cuda);

}  // namespace cudafit::solve
