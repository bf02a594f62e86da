#pragma once

#include <string>

#include "core/model/toolkit.hpp"
#include "sources/machine/machine.hpp"

namespace cudafit::sources {

// A GCC's or Clang's version, from its name, its folders and its bytes. A wrapper script's stays unknown.
Compiler read_compiler(const std::string& path);

// The program or folder that NVCC_CCBIN, or -ccbin in nvcc's flag variables, names; empty if none does.
std::string compiler_named_for_nvcc(const Machine& machine);

}  // namespace cudafit::sources
