#include "core/binary/formats/source.hpp"

#include <algorithm>

namespace cudafit::binary {
namespace {

class PartSource final : public Source {
public:
    PartSource(Source& whole, Extent bytes, std::unique_ptr<Source> owned)
        : Source(bytes.size), whole_(whole), start_(bytes.offset), owned_(std::move(owned)) {}

protected:
    std::size_t read_into(std::uint64_t offset, std::span<char> buffer) override {
        return whole_.read({start_ + offset, buffer.size()}).copy(buffer.data(), buffer.size());
    }

private:
    Source& whole_;
    std::uint64_t start_;
    std::unique_ptr<Source> owned_;
};

}  // namespace

std::string Source::read(Extent extent) {
    if (extent.offset >= size_) return {};
    std::string bytes(std::min({extent.size, size_ - extent.offset, largest_read}), '\0');
    bytes.resize(read_into(extent.offset, bytes));
    return bytes;
}

std::string_view Source::peek(std::uint64_t offset, std::size_t count) {
    constexpr std::size_t window_size = 1024;
    if (offset >= size_) return {};
    const std::uint64_t wanted = std::min<std::uint64_t>(count, size_ - offset);
    if (offset < window_offset_ || offset + wanted > window_offset_ + window_.size()) {
        window_.resize(std::min<std::uint64_t>(std::max(count, window_size), size_ - offset));
        window_.resize(read_into(offset, window_));
        window_offset_ = offset;
    }
    return std::string_view(window_).substr(offset - window_offset_, count);
}

std::string Source::text_at(std::uint64_t offset) {
    for (const std::size_t count : {64U, 1024U, 65536U}) {
        const std::string_view bytes = peek(offset, count);
        if (const auto end = bytes.find('\0'); end != std::string_view::npos) return std::string(bytes.substr(0, end));
    }
    return {};
}

std::unique_ptr<Source> part_source(Source& whole, Extent bytes) {
    return std::make_unique<PartSource>(whole, bytes, nullptr);
}

std::unique_ptr<Source> part_source(std::unique_ptr<Source> whole, Extent bytes) {
    Source& kept = *whole;
    return std::make_unique<PartSource>(kept, bytes, std::move(whole));
}

std::string_view text_in(std::string_view table, std::uint64_t offset) {
    if (offset >= table.size()) return {};
    const std::string_view rest = table.substr(offset);
    return rest.substr(0, rest.find('\0'));
}

}  // namespace cudafit::binary
