#pragma once

#include <string>
#include <vector>

#include "core/model/snapshot.hpp"
#include "gpu/runner.hpp"

namespace cudafit::gpu {

// The file names that releases of "cublas" or "cudnn" have on this system, newest first.
std::vector<std::string> library_names(const std::string& library);

// As run_checks, with the selected toolkit's cuBLAS and cuDNN if it has them, else others of the snapshot, and with the
// libraries that those need. Without one the child asks the system's loader.
std::vector<Check> run_checks_with_libraries(std::vector<Check> plan, const Snapshot& snapshot, Child child,
                                             const OnProgress& on_progress);

}  // namespace cudafit::gpu
