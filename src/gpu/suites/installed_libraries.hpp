#pragma once

#include <string>
#include <vector>

#include "core/model/snapshot.hpp"
#include "gpu/child.hpp"

namespace cudafit::gpu {

// The file names that releases of these libraries have on this system, newest first.
std::vector<std::string> cublas_names();
std::vector<std::string> cudnn_names();

// Names the cuBLAS and cuDNN to use in the job, the selected toolkit's if it has them, and lets the child find the
// libraries that those need. Without one the child asks the system's loader.
void offer_libraries(const Snapshot& snapshot, Record& job, Child& child);

}  // namespace cudafit::gpu
