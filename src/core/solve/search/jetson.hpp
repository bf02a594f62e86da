#pragma once

#include <optional>

#include "core/model/finding.hpp"
#include "core/solve/search/toolkit_choice.hpp"

// Jetson boards, whose driver, CUDA and cuDNN come with JetPack.
namespace cudafit::solve {

// Whether the machine has a Jetson that the frameworks' own aarch64 wheels are not made for.
bool needs_jetson_wheels(const Machine& machine);

// A Jetson is an Arm machine, and its driver's own number is not on the scale of the desktop's: this puts there the
// desktop driver of the same CUDA.
Machine as_jetson(Machine machine, const Driver& driver);

// Stands in for installing a driver, a toolkit or cuDNN.
Fix jetpack_stage(const compat::JetPack& jetpack);
// What such a machine gets in the place of a plan.
Finding jetson_advice(const Machine& machine);

}  // namespace cudafit::solve
