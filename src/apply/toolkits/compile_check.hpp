#pragma once

#include <string>

#include "apply/observer.hpp"
#include "apply/store/store.hpp"
#include "core/model/snapshot.hpp"
#include "sources/machine/machine.hpp"

namespace cudafit::apply {

// How far a one-kernel program got with a toolkit.
struct CompileCheck {
    enum class End { no_compiler, compile_failed, compiled, run_failed, ran };
    End end = End::no_compiler;
    std::string complaint;  // the line of nvcc or the program that says why it failed
};

// Compiles it where the snapshot has a host compiler, and runs it where it has a working GPU.
CompileCheck check_compiling(const std::string& root, const Snapshot& snapshot, const Workspace& here);

}  // namespace cudafit::apply
