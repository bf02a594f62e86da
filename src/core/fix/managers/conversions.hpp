#pragma once

#include "core/model/fix.hpp"
#include "core/model/snapshot.hpp"

// The parts of `through_manager`.
namespace cudafit::fix {

// Gives conda the packages that it installed, under its own names.
void hand_to_conda(Fix& fix, const PythonEnvironment& environment, const Host& host);
// Makes one EditProject of the actions on packages. Where the project's tool has no command for a change, they stay,
// with a warning that the next sync takes them back.
void hand_to_project(Fix& fix, const PythonEnvironment& environment, const System& system);

// "pytorch" of "pytorch=2.5.1=cuda*".
std::string name_in_conda_spec(std::string_view spec);
inline constexpr std::string_view conda_cuda_package = "cuda-version";

}  // namespace cudafit::fix
