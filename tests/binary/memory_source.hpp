#pragma once

#include "core/binary/formats/source.hpp"

namespace cudafit::binary {

class MemorySource final : public Source {
public:
    explicit MemorySource(std::string_view bytes) : Source(bytes.size()), bytes_(bytes) {}

protected:
    std::size_t read_into(std::uint64_t offset, std::span<char> buffer) override {
        return bytes_.copy(buffer.data(), buffer.size(), offset);
    }

private:
    std::string_view bytes_;
};

// Borrows `bytes`.
inline std::unique_ptr<Source> memory_source(std::string_view bytes) { return std::make_unique<MemorySource>(bytes); }

}  // namespace cudafit::binary
