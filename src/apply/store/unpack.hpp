#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "core/base/result.hpp"

namespace cudafit::apply {

struct Unpacking {
    std::string archive;       // zip, 7z, or tar with gzip, xz or no compression, whatever its name says
    std::string folder;        // new or empty; the caller removes it after a failure
    std::uint64_t offset = 0;  // where the archive starts inside an installer
    std::function<bool(const std::string& name)> wanted = [](const std::string&) { return true; };
    // Gets the number of the archive's bytes just read.
    std::function<void(std::uint64_t)> on_progress = [](std::uint64_t) {};
};

// Writes files, folders and links, and nothing outside the folder. Refuses an archive with a name or link that
// leads out of it, or that grows past `unpacked_limit`.
Result<> unpack(const Unpacking& job);

// NVIDIA's archives grow less than twentyfold.
constexpr std::uint64_t unpacked_limit(std::uint64_t archive_size) {
    return 40 * archive_size + (std::uint64_t{64} << 20);
}

// Whether a link at `name` ("lib/libx.so") stays below the root that `name` starts from. It may go up only at its
// start, since ".." after another link could lead anywhere.
bool link_stays_inside(std::string_view name, std::string_view target);

}  // namespace cudafit::apply
