#pragma once

#include <optional>
#include <vector>

#include "core/model/capability.hpp"

namespace cudafit::catalog {

// One cuDNN release for one CUDA version.
struct CudnnBuild {
    Version version;    // 9.10.2.21
    Version built_for;  // as in its file's name: 11.2, or 12 for a whole major version
    Version first_cuda;
    std::optional<Version> last_cuda;  // nothing: the rest of that major version
    Capability min_capability;
    std::optional<Version> linux_driver;  // when it asks for more than its CUDA does
    std::optional<Version> glibc;
    std::optional<bool> needs_zlibwapi;  // on Windows; sources disagree from 8.9.4 to 9.1
    bool has_archives = false;           // NVIDIA publishes a redistrib manifest for it

    bool runs_with(const Version& cuda) const;
};

// Oldest first.
const std::vector<CudnnBuild>& cudnn_builds();

// The newest build whose version starts with `version` (8, 8.9 or 8.9.7) and that runs with `cuda`; null if none.
const CudnnBuild* cudnn_build(const Version& version, const Version& cuda);

// The oldest GPU that a cuDNN version serves in any of its builds; nothing for a version newer than the table.
std::optional<Capability> cudnn_min_capability(const Version& version);

}  // namespace cudafit::catalog
