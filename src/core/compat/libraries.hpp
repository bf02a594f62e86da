#pragma once

#include "core/compat/verdict.hpp"
#include "core/model/snapshot.hpp"

// Whether the libraries that a package loads serve it.
namespace cudafit::compat {

// Of the cuDNN that a package loads. One for another CUDA is `degraded`: it works if that CUDA's cuBLAS is within
// reach.
Answer cudnn_serves(const Library& cudnn, const Package& package);
// Whether the Visual C++ runtime that a package loads is new enough for the toolset that built it.
bool vc_runtime_serves(const PackageDemands& demands);

}  // namespace cudafit::compat
