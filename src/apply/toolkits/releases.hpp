#pragma once

#include <optional>
#include <vector>

#include "core/base/result.hpp"
#include "core/compat/toolkit.hpp"

// From what a person asks for to the manifests worth trying, best first. A mirror may lack the newest.
namespace cudafit::apply {

struct ReleaseChoice {
    std::vector<Version> releases;
    compat::Verdict objection;         // why they cannot serve the machine
    std::optional<Message> if_absent;  // what to do where the mirror has none of them
};

// `asked` is 12, 12.4 or 12.4.1; the planner chooses if it is absent. Fails for a toolkit that exists only as an
// installer, saying where to get that.
Result<ReleaseChoice> toolkit_releases_for(const compat::Machine& machine, const std::optional<Version>& asked);
Result<ReleaseChoice> cudnn_releases_for(const compat::Machine& machine, const Version& cuda,
                                         std::optional<Version> asked);

// Why a cuDNN that someone downloaded cannot serve that toolkit on the machine. `built_for` is its CUDA, if known.
compat::Verdict cudnn_file_objection(const compat::Machine& machine, const Version& cudnn,
                                     const std::optional<Version>& built_for, const Version& cuda);
// Whether the Windows build of this cuDNN surely loads zlibwapi.dll, which NVIDIA does not ship with it.
bool needs_zlibwapi(const Version& cudnn);
// Whether a cuDNN built for 12, 11.2 or 10.1 runs with that toolkit. Minor versions are compatible only from 11.
bool cudnn_build_serves(const Version& built_for, const Version& cuda);

// "12.4", "v12.4", "cuda 12.4", "cuda==12.4" or "cuda-12.4"; empty for anything else.
std::optional<Version> parse_version_word(std::string_view word);

}  // namespace cudafit::apply
