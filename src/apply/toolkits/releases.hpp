#pragma once

#include <optional>
#include <vector>

#include "apply/toolkits/manifest.hpp"
#include "core/compat/toolkit.hpp"

// From what a person asks for to the manifests worth trying, best first. A mirror may lack the newest.
namespace cudafit::apply {

struct ReleaseChoice {
    std::vector<Version> releases;
    compat::Verdict verdict;           // `no` if none of them can serve the machine
    std::optional<Message> if_absent;  // what to do where the mirror has none of them
};

// `asked` is 12, 12.4 or 12.4.1; the planner chooses if it is absent. Fails for a toolkit that exists only as an
// installer, saying where to get that.
Result<ReleaseChoice> toolkit_releases_for(const compat::Machine& machine, const std::optional<Version>& asked);
Result<ReleaseChoice> cudnn_releases_for(const compat::Machine& machine, const Version& cuda,
                                         std::optional<Version> asked);

// Whether the Windows build of this cuDNN surely loads zlibwapi.dll, which NVIDIA does not ship with it.
bool needs_zlibwapi(const Version& cudnn);

// "12.4", "v12.4", "cuda 12.4", "cuda==12.4" or "cuda-12.4"; empty for anything else.
std::optional<Version> parse_version_word(std::string_view word);
// Takes a first word "cuda" or "cudnn" off. Without one it is CUDA.
Product take_product_word(std::vector<std::string>& words);

}  // namespace cudafit::apply
