#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace cudafit::binary {

struct Extent {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;

    // Saturates, since both numbers come from untrusted files.
    std::uint64_t end() const { return size > UINT64_MAX - offset ? UINT64_MAX : offset + size; }
};

// Bytes that can be read at any offset: a file, a member of a wheel, or memory. For one thread at a time.
class Source {
public:
    // No table of a real binary is larger. It bounds the heap whatever a damaged header claims.
    static constexpr std::uint64_t largest_read = std::uint64_t{16} << 20;

    explicit Source(std::uint64_t size) : size_(size) {}
    Source(const Source&) = delete;
    Source& operator=(const Source&) = delete;
    virtual ~Source() = default;

    std::uint64_t size() const { return size_; }
    // Shorter than asked at the end of the data, on an error, and beyond `largest_read`.
    std::string read(Extent extent);
    // For the many small headers. The view is valid until the next peek.
    std::string_view peek(std::uint64_t offset, std::size_t count);
    // Up to the next zero byte; empty if there is none within 64 KB.
    std::string text_at(std::uint64_t offset);

protected:
    virtual std::size_t read_into(std::uint64_t offset, std::span<char> buffer) = 0;

private:
    std::uint64_t size_;
    std::uint64_t window_offset_ = 0;
    std::string window_;
};

// Some bytes of an archive, which is borrowed or taken over.
std::unique_ptr<Source> part_source(Source& whole, Extent bytes);
std::unique_ptr<Source> part_source(std::unique_ptr<Source> whole, Extent bytes);

// The little-endian number at `offset`; 0 if it lies outside.
template <class Number>
Number number_at(std::string_view bytes, std::uint64_t offset) {
    Number value = 0;
    if (offset <= bytes.size() && sizeof value <= bytes.size() - offset) {
        std::memcpy(&value, bytes.data() + offset, sizeof value);
    }
    return value;
}

inline std::uint16_t u16(std::string_view bytes, std::uint64_t at) { return number_at<std::uint16_t>(bytes, at); }
inline std::uint32_t u32(std::string_view bytes, std::uint64_t at) { return number_at<std::uint32_t>(bytes, at); }
inline std::uint64_t u64(std::string_view bytes, std::uint64_t at) { return number_at<std::uint64_t>(bytes, at); }

// The zero-terminated text at `offset` of a string table; empty if it lies outside.
std::string_view text_in(std::string_view table, std::uint64_t offset);

}  // namespace cudafit::binary
