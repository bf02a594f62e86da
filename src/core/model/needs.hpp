#pragma once

#include <optional>
#include <string>

#include "core/model/gpu_code.hpp"
#include "core/python/requirement.hpp"

namespace cudafit {

// What a binary, an installed package, a catalog row or a line of a log asks of a machine. Only compat/ compares
// it with one. What is absent is not known, and limits nothing.
struct Needs {
    std::string subject;  // "torch 2.8.0+cu126"
    GpuCode code;
    std::optional<Version> cuda;       // the runtime that it was built with
    std::optional<Version> libraries;  // of a framework: the newest CUDA whose cuBLAS and cuDNN it can get
    std::optional<Version> glibc;
    std::vector<python::Requirement> requirements;  // of other packages: those that apply where it is installed
};

}  // namespace cudafit
