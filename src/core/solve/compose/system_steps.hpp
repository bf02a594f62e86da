#pragma once

#include "core/model/plan.hpp"
#include "core/model/snapshot.hpp"

// How to install a driver, toolkit, cuDNN or compiler on one particular system.
namespace cudafit::solve {

// `needed` is the oldest driver that will do; an empty version means any that knows the GPUs.
Fix driver_stage(const Snapshot& snapshot, const Version& needed);
Fix toolkit_stage(const System& system, const Version& cuda);
Fix cudnn_stage(const System& system, const Version& cudnn, const Version& cuda, const std::string& toolkit_root = {});
Fix compiler_stage(const System& system, const PlannedTool& compiler, const Version& cuda);
Fix selection_stage(const SelectToolkit& selection);

// The address of NVIDIA's own installer for this system; empty if it is not known.
std::string toolkit_installer(const System& system, const Version& cuda);

}  // namespace cudafit::solve
