// The formats: ar(5), and Microsoft's PE specification under "COFF File Header" and "Archive (Library) File Format".
#include "core/binary/formats/module.hpp"

#include <algorithm>

#include "core/base/strings.hpp"
#include "core/binary/formats/fatbin.hpp"

namespace cudafit::binary {
namespace {

constexpr std::string_view archive_magic = "!<arch>\n";
constexpr std::size_t member_header_size = 60;
constexpr std::size_t most_archive_fatbins = 1 << 20;

StaticLibrary read_elf_member(Source& member) {
    const Module module = read_elf(member);
    return {module, {module.fatbin, module.relocatable_fatbin}};
}

// A plain object starts with its machine. An import stub and a /bigobj object start with 0 and 0xffff.
StaticLibrary read_coff_member(Source& member) {
    constexpr std::size_t section_size = 40;
    const std::string header = member.read({0, 56});
    const bool extended = u32(header, 0) == 0xffff0000;
    StaticLibrary object{
        {.format = Binary::Format::pe, .architecture = pe_architecture(u16(header, extended ? 6 : 0))}};
    if (object.summary.architecture.starts_with("machine")) return {};
    if (extended && u16(header, 4) < 2) return object;
    const std::string table = member.read(extended ? Extent{56, std::uint64_t{u32(header, 44)} * section_size}
                                                   : Extent{20U + u16(header, 16), u16(header, 2) * section_size});
    for (std::size_t at = 0; at + section_size <= table.size(); at += section_size) {
        // Long names stand elsewhere, behind a "/", so the content decides.
        const bool may_hold_code = table[at] == '/' || contains(table.substr(at, 8), "nv_");
        const Extent bytes{u32(table, at + 20), u32(table, at + 16)};
        if (may_hold_code && starts_fatbin(member.peek(bytes.offset, 4)) && object.summary.require(bytes, member))
            object.fatbins.push_back(bytes);
    }
    return object;
}

void add_member(StaticLibrary& library, Source& archive, Extent bytes) {
    const auto member = part_source(archive, bytes);
    const StaticLibrary object = member->peek(0, 4) == "\177ELF" ? read_elf_member(*member) : read_coff_member(*member);
    if (library.summary.format == Binary::Format::unknown) {
        library.summary.format = object.summary.format;
        library.summary.architecture = object.summary.architecture;
    }
    if (object.summary.damage) library.summary.damage = {Damage::Kind::headers, archive.size()};
    for (const Extent fatbin : object.fatbins) {
        if (fatbin.size > 0 && library.fatbins.size() < most_archive_fatbins)
            library.fatbins.push_back({bytes.offset + fatbin.offset, fatbin.size});
    }
}

}  // namespace

StaticLibrary read_static_library(Source& source) {
    StaticLibrary library;
    if (source.peek(0, archive_magic.size()) != archive_magic) return library;
    for (std::uint64_t at = archive_magic.size(); at < source.size();) {
        if (!library.summary.require({at, member_header_size}, source)) break;
        const std::string header = source.read({at, member_header_size});
        const auto size = header.ends_with("`\n") ? parse_integer(trim(header.substr(48, 10))) : std::nullopt;
        if (!size || *size < 0) {
            library.summary.damage = {Damage::Kind::headers, source.size()};
            break;
        }
        const Extent bytes{at + member_header_size, static_cast<std::uint64_t>(*size)};
        if (!library.summary.require(bytes, source)) break;
        // "/" and "//" are the index and the long names; "/12" is a member with a long name.
        if (header[0] != '/' || is_digit(header[1])) add_member(library, source, bytes);
        at = bytes.end() + bytes.end() % 2;
    }
    return library;
}

}  // namespace cudafit::binary
