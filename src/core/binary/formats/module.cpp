#include "core/binary/formats/module.hpp"

#include <algorithm>

namespace cudafit::binary {

std::optional<std::uint64_t> Module::offset_of(std::uint64_t address) const {
    for (const Segment& segment : segments) {
        if (address >= segment.address && address - segment.address < segment.bytes.size) {
            return segment.bytes.offset + (address - segment.address);
        }
    }
    return std::nullopt;
}

bool Module::require(Extent extent, const Source& source) {
    if (extent.size == 0 || extent.end() <= source.size()) return true;
    damage = {Damage::Kind::cut, source.size(), std::max(damage.expected_size, extent.end())};
    return false;
}

Module read_module(Source& source) {
    const std::string_view start = source.peek(0, 4);
    Module module;
    if (start == "\177ELF") {
        module = read_elf(source);
    } else if (start.starts_with("MZ")) {
        module = read_pe(source);
    }
    module.size = source.size();
    return module;
}

}  // namespace cudafit::binary
