#pragma once

#include <tl/expected.hpp>

#include "core/catalog/projects.hpp"
#include "core/solve/recipes/build_flags.hpp"
#include "core/solve/search/toolkit_choice.hpp"

// Which toolkit, cuDNN and release of a project go together on a machine, and how to build with them.
namespace cudafit::solve {

struct Pairing {
    Version cuda;
    std::optional<Toolkit> toolkit;  // absent when it is assumed
    std::vector<Capability> targets;
    std::string version;
    std::string cuda_option;
    bool beyond_tables = false;  // the project or the toolkit is newer than what is known
    std::optional<Version> cudnn_version;
    std::optional<Cudnn> cudnn;  // absent when it is assumed
    std::optional<Package> torch;

    compat::Presence presence() const { return toolkit ? compat::Presence::installed : compat::Presence::to_install; }
};

// Takes the selected toolkit, else another installed one. Only with none installed is the planner's choice assumed.
tl::expected<Pairing, Verdict> choose_pairing(const Snapshot& snapshot, const BuildRequest& request);

// For a refused request: changes of one thing, each of which `choose_pairing` accepts.
std::vector<Fix> other_pairings(const Snapshot& snapshot, const BuildRequest& request);

// Fills in the variables, options and steps in each project's own words. `host_compiler` is empty where nvcc's own
// choice will do.
void write_recipe(BuildFlags& flags, const Snapshot& snapshot, const BuildRequest& request, const Pairing& pairing,
                  const std::string& host_compiler);

// A capability that this torch cannot name yet becomes the nearest that it can: 8.6 for 8.9 before torch 2.0.
std::vector<Capability> extension_targets(const Package& torch, const std::vector<Capability>& targets);

// What pip needs to build a CMake project's wheel with CUDA, as llama-cpp-python. `nvcc` and `host_compiler` may be
// empty.
Variables cmake_wheel_variables(const System& system, const std::string& cuda_option,
                                const std::vector<Capability>& targets, const std::string& nvcc,
                                const std::string& host_compiler);

}  // namespace cudafit::solve
