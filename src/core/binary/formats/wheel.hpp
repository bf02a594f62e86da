#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/binary/formats/source.hpp"

// Zip files, read in place. libarchive only streams, whereas a binary's headers point forwards and back and a
// library of a gigabyte fits neither the heap nor a promise to write nothing.
namespace cudafit::binary {

struct ZipMember {
    std::string name;
    std::uint64_t header_offset = 0;
    std::uint64_t packed_size = 0;
    std::uint64_t size = 0;
    std::uint16_t method = 0;
};

bool starts_like_zip(Source& source);
// Nothing if the list of members is missing or damaged, as in a cut download.
std::optional<std::vector<ZipMember>> read_zip_members(Source& archive);
// Unpacks as it is read. Null if the member is damaged, encrypted or packed with anything but deflate.
std::unique_ptr<Source> open_zip_member(std::unique_ptr<Source> archive, const ZipMember& member);

}  // namespace cudafit::binary
