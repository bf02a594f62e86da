// The format is that of glibc's sysdeps/generic/dl-cache.h.
#include "core/binary/loading/linker_cache.hpp"

#include "core/binary/formats/source.hpp"

namespace cudafit::binary {

std::vector<std::string> linker_cache_paths(std::string_view cache, std::string_view name) {
    constexpr std::size_t header_size = 48;
    constexpr std::size_t entry_size = 24;
    // Before glibc 2.32 a table in the old format comes first. Offsets count from the new header either way.
    if (cache.starts_with("ld.so-1.7.0")) {
        const std::uint64_t old_size = 16 + 12ULL * u32(cache, 12);
        cache.remove_prefix(std::min<std::uint64_t>((old_size + 7) / 8 * 8, cache.size()));
    }
    if (!cache.starts_with("glibc-ld.so.cache1.1")) return {};

    std::vector<std::string> paths;
    const std::uint64_t end = std::min<std::uint64_t>(header_size + entry_size * u32(cache, 20), cache.size());
    for (std::uint64_t at = header_size; at + entry_size <= end && paths.size() < 16; at += entry_size) {
        const std::string_view key =
            cache.substr(std::min<std::size_t>(u32(cache, at + 4), cache.size()), name.size() + 1);
        if (text_in(key, 0) == name && u64(cache, at + 16) == 0) paths.emplace_back(text_in(cache, u32(cache, at + 8)));
    }
    return paths;
}

}  // namespace cudafit::binary
