#pragma once

#include <vector>

#include "core/binary/formats/module.hpp"

namespace cudafit::binary {

// An `ar` archive of ELF or COFF objects: libNAME.a, NAME.lib.
struct StaticLibrary {
    Module summary;  // format, architecture and damage; the format stays unknown for any other file
    std::vector<Extent> fatbins;
};

StaticLibrary read_static_library(Source& source);

}  // namespace cudafit::binary
