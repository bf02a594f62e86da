#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/snapshot.hpp"
#include "sources/machine/machine.hpp"

namespace cudafit::sources {

// Nothing if the folder holds neither nvcc nor the CUDA runtime. Runs no program.
std::optional<Toolkit> read_toolkit(const std::string& root, const Machine& machine);

// Every toolkit once, those that something selects first. `environments` may bring their own through conda or pip.
std::vector<Toolkit> find_toolkits(const Machine& machine, const std::vector<PythonEnvironment>& environments = {});

// The limits that a toolkit's host_config.h enforces with #error.
CompilerLimits parse_host_config(std::string_view header);

// In the snapshot's toolkits and environments, the store, the usual folders and those that variables name.
std::vector<Cudnn> find_cudnns(const Snapshot& snapshot, const Machine& machine);

// A GCC's or Clang's version, from its name, its folders and its bytes. A wrapper script's stays unknown.
Compiler read_compiler(const std::string& path);

// The program or folder that NVCC_CCBIN, or -ccbin in nvcc's flag variables, names; empty if none does.
std::string compiler_named_for_nvcc(const Machine& machine);

}  // namespace cudafit::sources
