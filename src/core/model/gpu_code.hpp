#pragma once

#include <optional>
#include <vector>

#include "core/model/capability.hpp"

namespace cudafit {

// The fatbin containers of a file that were built for one and the same set of targets. A container holds the
// kernels of one source file, once for each target, and the driver picks one of these images.
struct CodeGroup {
    std::vector<Target> targets;
    std::optional<Version> ptx_isa;
    int containers = 1;

    bool operator==(const CodeGroup&) const = default;
};

struct ImageCount {
    Target target;
    int count = 0;

    bool operator==(const ImageCount&) const = default;
};

struct GpuCode {
    std::vector<ImageCount> images;  // all of them, by target
    std::vector<CodeGroup> groups;   // only containers that hold kernels
    std::optional<Version> toolkit;  // the CUDA release that compiled it
    bool zstd = false;               // packed in the way that drivers read from CUDA 12.4 on

    bool has_kernels() const { return !groups.empty(); }
};

}  // namespace cudafit
