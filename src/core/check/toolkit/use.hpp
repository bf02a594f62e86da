#pragma once

#include "core/check/draft.hpp"
#include "core/model/snapshot.hpp"

// Whether anything depends on the toolkit and the cuDNN that are installed outside Python's wheels.
namespace cudafit::check {

struct ToolkitUse {
    bool toolkit = false;  // the selected one, with its host compiler and the variables that select it
    bool cudnn = false;
};

// Both count as used unless there are GPU packages and they are seen to do without.
ToolkitUse toolkit_use(const Snapshot& snapshot);

// Leaves one note of all that the other rules hold against what is unused, so it runs after them.
void quieten_unused_toolkit(const Snapshot& snapshot, Findings& findings);

}  // namespace cudafit::check
