#pragma once

#include "core/binary/formats/source.hpp"
#include "core/model/gpu_code.hpp"

namespace cudafit::binary {

struct Fatbin {
    GpuCode code;
    bool damaged = false;  // `code` then holds what came before the damage
};

// Lists the GPU code in a fatbin section from its headers. Only a few small images are unpacked.
// Entries of unknown kinds are passed over, so that a newer toolkit's output is not called damaged.
Fatbin read_fatbin(Source& source, Extent section);
// The same for the sections of a static library's objects, as if they were linked into one.
Fatbin read_fatbins(Source& source, std::span<const Extent> sections);
bool starts_fatbin(std::string_view bytes);

// Code linked from relocatable pieces has no PTX of its own, but the driver links it anew from theirs.
void add_relocatable_ptx(GpuCode& code, Source& source, Extent relocatable_section);

}  // namespace cudafit::binary
