// The zip format: PKWARE's APPNOTE.TXT, sections 4.3 and 4.5.3.
#include "core/binary/formats/wheel.hpp"

#include <zlib.h>

#include <algorithm>
#include <deque>

namespace cudafit::binary {
namespace {

constexpr std::string_view zip_member_magic = "PK\3\4";
constexpr std::uint16_t zip_stored = 0;
constexpr std::uint16_t zip_deflated = 8;

std::optional<Extent> find_zip_directory(Source& archive) {
    constexpr std::uint64_t longest_tail = 20 + 22 + 0xffff;
    const std::string tail = archive.read({archive.size() - std::min(archive.size(), longest_tail), longest_tail});
    const std::size_t end = tail.rfind("PK\5\6");
    if (end == std::string::npos || end + 22 > tail.size()) return std::nullopt;
    if (end < 20 || tail.compare(end - 20, 4, "PK\6\7") != 0) return Extent{u32(tail, end + 16), u32(tail, end + 12)};
    const std::string_view wide = archive.peek(u64(tail, end - 12), 56);
    if (!wide.starts_with("PK\6\6")) return std::nullopt;
    return Extent{u64(wide, 48), u64(wide, 40)};
}

// Numbers too large for their fields follow in an extra record, in this order.
void read_zip64_fields(std::string_view extra, ZipMember& member) {
    for (std::size_t at = 0; at + 4 <= extra.size(); at += std::size_t{4} + u16(extra, at + 2)) {
        if (u16(extra, at) != 1) continue;
        std::size_t next = at + 4;
        for (std::uint64_t* field : {&member.size, &member.packed_size, &member.header_offset}) {
            if (*field != UINT32_MAX) continue;
            *field = u64(extra, next);
            next += 8;
        }
    }
}

// zlib's state, with how far it has come. It cannot move: zlib keeps a pointer to it.
struct Inflater {
    z_stream stream{};
    std::uint64_t consumed = 0;
    std::uint64_t produced = 0;

    Inflater() { inflateInit2(&stream, -MAX_WBITS); }
    Inflater(const Inflater&) = delete;
    Inflater& operator=(const Inflater&) = delete;
    ~Inflater() { inflateEnd(&stream); }

    void resume_from(Inflater& other) {
        inflateEnd(&stream);
        inflateCopy(&stream, &other.stream);
        stream.avail_in = 0;
        consumed = other.consumed;
        produced = other.produced;
    }
};

// Deflate only runs forwards. Copies of its state, 40 KB each, let a read start near its offset.
class DeflatedMember final : public Source {
public:
    DeflatedMember(std::unique_ptr<Source> archive, Extent packed, std::uint64_t size)
        : Source(size), archive_(std::move(archive)), packed_(packed), spacing_(std::max(size / 128, chunk * 16)) {
        marks_.emplace_back();
    }

protected:
    std::size_t read_into(std::uint64_t offset, std::span<char> buffer) override {
        auto mark = std::prev(std::ranges::upper_bound(marks_, offset, {}, &Inflater::produced));
        if (now_.produced > offset || now_.produced < mark->produced) now_.resume_from(*mark);
        std::string skipped(std::min(chunk, offset - now_.produced), '\0');
        while (now_.produced < offset) {
            const std::size_t count = std::min<std::uint64_t>(skipped.size(), offset - now_.produced);
            if (inflate_into({skipped.data(), count}) < count) return 0;
        }
        return inflate_into(buffer);
    }

private:
    static constexpr std::uint64_t chunk = 65536;

    std::size_t inflate_into(std::span<char> buffer) {
        if (now_.produced >= marks_.back().produced + spacing_) marks_.emplace_back().resume_from(now_);
        z_stream& stream = now_.stream;
        stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
        stream.avail_out = static_cast<uInt>(buffer.size());
        for (int status = Z_OK; status == Z_OK && stream.avail_out > 0;) {
            if (stream.avail_in == 0) {
                input_ =
                    archive_->read({packed_.offset + now_.consumed, std::min(4 * chunk, packed_.size - now_.consumed)});
                stream.next_in = reinterpret_cast<Bytef*>(input_.data());
                stream.avail_in = static_cast<uInt>(input_.size());
            }
            const uInt available = stream.avail_in;
            status = inflate(&stream, Z_NO_FLUSH);
            now_.consumed += available - stream.avail_in;
        }
        now_.produced += buffer.size() - stream.avail_out;
        return buffer.size() - stream.avail_out;
    }

    std::unique_ptr<Source> archive_;
    Extent packed_;
    std::uint64_t spacing_;
    std::string input_;
    Inflater now_;
    std::deque<Inflater> marks_;
};

}  // namespace

bool starts_like_zip(Source& source) { return source.peek(0, 4) == zip_member_magic; }

std::optional<std::vector<ZipMember>> read_zip_members(Source& archive) {
    constexpr std::size_t fixed_size = 46;
    const auto extent = find_zip_directory(archive);
    const std::string directory = extent ? archive.read(*extent) : "";
    if (!extent || directory.size() != extent->size) return std::nullopt;
    std::vector<ZipMember> members;
    for (std::string_view rest = directory; !rest.empty();) {
        const std::size_t extra = fixed_size + u16(rest, 28);
        const std::size_t size = extra + u16(rest, 30) + u16(rest, 32);
        if (!rest.starts_with("PK\1\2") || size > rest.size()) return std::nullopt;
        ZipMember member{std::string(rest.substr(fixed_size, u16(rest, 28))), u32(rest, 42), u32(rest, 20),
                         u32(rest, 24), u16(rest, 10)};
        read_zip64_fields(rest.substr(extra, u16(rest, 30)), member);
        members.push_back(std::move(member));
        rest.remove_prefix(size);
    }
    return members;
}

std::unique_ptr<Source> open_zip_member(std::unique_ptr<Source> archive, const ZipMember& member) {
    const std::string_view header = archive->peek(member.header_offset, 30);
    const Extent packed{member.header_offset + 30 + u16(header, 26) + u16(header, 28), member.packed_size};
    const bool encrypted = (u16(header, 6) & 1U) != 0;
    if (!header.starts_with(zip_member_magic) || encrypted || packed.end() > archive->size()) return nullptr;
    if (member.method == zip_stored) return part_source(std::move(archive), packed);
    if (member.method != zip_deflated) return nullptr;
    return std::make_unique<DeflatedMember>(std::move(archive), packed, member.size);
}

}  // namespace cudafit::binary
