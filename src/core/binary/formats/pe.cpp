// The PE format: https://learn.microsoft.com/windows/win32/debug/pe-format
#include <algorithm>

#include "core/binary/formats/module.hpp"

namespace cudafit::binary {
namespace {

enum PeDirectory : std::uint32_t { pe_exports = 0, pe_imports = 1, pe_signature = 4, pe_delay_imports = 13 };
constexpr std::uint16_t pe_file_is_dll = 0x2000;
constexpr std::uint16_t pe32_magic = 0x10b;
constexpr std::uint16_t pe32_plus_magic = 0x20b;
constexpr std::uint32_t pe_section_is_writable = 0x80000000;
constexpr std::size_t pe_header_size = 24;
constexpr std::size_t pe_section_size = 40;
constexpr std::size_t most_pe_records = 1024;

void read_pe_sections(Source& source, Extent table_extent, Module& module) {
    const std::string table = source.read(table_extent);
    for (std::size_t at = 0; at < table.size() && at < most_pe_records * pe_section_size; at += pe_section_size) {
        const std::string_view entry = std::string_view(table).substr(at, pe_section_size);
        const Extent stored{u32(entry, 20), u32(entry, 16)};
        const bool whole = module.require(stored, source);
        module.segments.push_back({u32(entry, 12), stored});
        if ((u32(entry, 36) & pe_section_is_writable) != 0) module.writable_bytes += u32(entry, 8);

        // What is stored is padded beyond the section's own size. Names are cut to eight characters.
        const Extent used{stored.offset, std::min<std::uint64_t>(stored.size, u32(entry, 8))};
        const std::string_view name = text_in(entry.substr(0, 8), 0);
        if (name == ".rdata") module.constants = used;
        if (name == ".nv_fatb" && whole) module.fatbin = used;
        if (name == "__nv_rel" && whole) module.relocatable_fatbin = used;
    }
}

// Both kinds of import table are arrays that end with a record whose name is zero.
void read_pe_imports(Source& source, std::uint64_t address, bool delayed, Module& module) {
    const auto table = address == 0 ? std::nullopt : module.offset_of(address);
    const std::size_t stride = delayed ? 32 : 20;
    for (std::size_t index = 0; table && index < most_pe_records; ++index) {
        const std::string record(source.peek(*table + index * stride, stride));
        const std::uint32_t name_address = u32(record, delayed ? 4 : 12);
        if (name_address == 0) return;
        const auto name = module.offset_of(name_address);
        Dependency dependency{.name = name ? std::string(text_in(source.peek(*name, 260), 0)) : "", .delayed = delayed};
        if (dependency.name.empty()) {
            if (!delayed && !module.damage) module.damage = {Damage::Kind::headers, source.size()};
            return;
        }
        dependency.import_names = u32(record, delayed || u32(record, 0) == 0 ? 16 : 0);
        module.dependencies.push_back(std::move(dependency));
    }
}

}  // namespace

std::string pe_architecture(std::uint16_t machine) {
    if (machine == 0x8664) return "x86_64";
    if (machine == 0xaa64) return "aarch64";
    if (machine == 0x14c) return "x86";
    return "machine " + std::to_string(machine);
}

Module read_pe(Source& source) {
    Module module;
    module.format = Binary::Format::pe;
    if (!module.require({0, 64}, source)) return module;
    const std::uint64_t start = u32(source.peek(0, 64), 60);
    // Text that happens to begin with "MZ" gives a huge offset here.
    if (start >= 0x10000) return {};
    if (!module.require({start, pe_header_size}, source)) return module;
    const std::string header = source.read({start, pe_header_size});
    if (!header.starts_with(std::string_view("PE\0\0", 4))) return {};
    module.architecture = pe_architecture(u16(header, 4));
    module.program = (u16(header, 22) & pe_file_is_dll) == 0;

    const Extent optional_extent{start + pe_header_size, u16(header, 20)};
    const Extent sections{optional_extent.end(), u16(header, 6) * pe_section_size};
    if (!module.require(optional_extent, source) || !module.require(sections, source)) return module;
    const std::string optional = source.read(optional_extent);
    module.wide = u16(optional, 0) == pe32_plus_magic;
    if (!module.wide && u16(optional, 0) != pe32_magic) {
        module.damage = {Damage::Kind::headers, source.size()};
        return module;
    }
    module.linker = Version{number_at<std::uint8_t>(optional, 2), number_at<std::uint8_t>(optional, 3)};
    const auto directory = [&](std::uint32_t index) {
        const std::uint64_t first = module.wide ? 112 : 96;
        if (index >= u32(optional, first - 4)) return Extent{};
        return Extent{u32(optional, first + 8ULL * index), u32(optional, first + 8ULL * index + 4)};
    };

    read_pe_sections(source, sections, module);
    // The signature comes last and is given by file offset. Tools that strip it leave the entry behind.
    if (directory(pe_signature).offset < source.size()) module.require(directory(pe_signature), source);
    read_pe_imports(source, directory(pe_imports).offset, false, module);
    read_pe_imports(source, directory(pe_delay_imports).offset, true, module);
    if (const auto exports = module.offset_of(directory(pe_exports).offset)) {
        module.tables.symbols = {*exports, directory(pe_exports).size};
    }
    return module;
}

}  // namespace cudafit::binary
