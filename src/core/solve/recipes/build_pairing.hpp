#pragma once

#include <tl/expected.hpp>

#include "core/catalog/projects.hpp"
#include "core/solve/recipes/build_flags.hpp"
#include "core/solve/search/toolkit_choice.hpp"

// Which toolkit, cuDNN and release of a project go together on a machine.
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

// "OpenCV 4.9.0".
std::string project_title(const BuildRequest& request, const std::string& version);
// Oldest first; none for a project without conditions of its own.
std::vector<catalog::ProjectRelease> known_releases(const BuildRequest& request, const System& system);

// The torch of that version, else the main environment's, else the planner's choice. Only an installed one has a
// `folder`.
std::optional<Package> torch_to_extend(const Snapshot& snapshot, const std::string& version);

// A capability that this torch cannot name yet becomes the nearest that it can: 8.6 for 8.9 before torch 2.0.
std::vector<Capability> extension_targets(const Package& torch, const std::vector<Capability>& targets);

// Takes the selected toolkit, else another installed one. Only with none installed is the planner's choice assumed.
tl::expected<Pairing, Verdict> choose_pairing(const Snapshot& snapshot, const BuildRequest& request);

// For a refused request: changes of one thing, each of which `choose_pairing` accepts.
std::vector<Fix> other_pairings(const Snapshot& snapshot, const BuildRequest& request);

}  // namespace cudafit::solve
