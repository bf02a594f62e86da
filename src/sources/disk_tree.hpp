#pragma once

#include "core/binary/loading/search_order.hpp"
#include "sources/machine/machine.hpp"

// This machine, as the readers of binaries see it.
namespace cudafit::sources {

const binary::FileTree& disk_tree();
binary::LoaderContext loader_context_of(const Machine& machine);
// Its format is unknown if it is no binary or cannot be read.
binary::Module module_at(const std::string& path);

}  // namespace cudafit::sources
