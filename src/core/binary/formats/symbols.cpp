#include <algorithm>

#include "core/base/strings.hpp"
#include "core/binary/formats/module.hpp"

namespace cudafit::binary {
namespace {

// Gets a name and its address; false stops the walk.
using ExportVisitor = std::function<bool(std::string_view, std::uint64_t)>;

constexpr std::size_t most_imports = 16384;
// Longer names are left out. The longest in libtorch has about a thousand characters.
constexpr std::size_t longest_symbol = 2048;

// DT_GNU_HASH's function, without the bit that its table uses to end a chain.
std::uint32_t symbol_hash(std::string_view name) {
    std::uint32_t hash = 5381;
    for (const char character : name) hash = hash * 33 + static_cast<unsigned char>(character);
    return hash | 1U;
}

std::string_view symbol_in(std::string_view table, std::uint64_t offset) {
    return offset < table.size() ? text_in(table.substr(offset, longest_symbol), 0) : std::string_view();
}

struct ElfSymbol {
    std::uint32_t name;
    std::uint64_t address;
    bool defined;
    bool required;  // neither local nor weak

    static std::size_t size_in(const Module& module) { return module.wide ? 24 : 16; }

    static ElfSymbol at(std::string_view table, std::size_t index, const Module& module) {
        const std::string_view entry = table.substr(index * size_in(module), size_in(module));
        const auto binding = number_at<std::uint8_t>(entry, module.wide ? 4 : 12) >> 4;
        return {u32(entry, 0), module.wide ? u64(entry, 8) : u32(entry, 4), u16(entry, module.wide ? 6 : 14) != 0,
                binding == 1};
    }
};

std::vector<std::string> elf_imports(Source& source, const Module& module, const Dependency* dependency) {
    // A GNU hash table has the exported symbols sorted to the end, which spares reading them.
    Extent extent = module.tables.symbols;
    if (module.tables.gnu_hash.size > 0 && !module.program) {
        const std::uint64_t first_export = u32(source.peek(module.tables.gnu_hash.offset, 8), 4);
        if (first_export > 1) extent.size = std::min(extent.size, first_export * ElfSymbol::size_in(module));
    }
    const std::string table = source.read(extent);
    const std::size_t count = std::min(table.size() / ElfSymbol::size_in(module), 16 * most_imports);
    const std::string versions =
        source.read({module.tables.versions.offset, std::min<std::uint64_t>(module.tables.versions.size, 2 * count)});

    std::vector<std::uint32_t> offsets;
    for (std::size_t index = 0; index < count && offsets.size() < most_imports; ++index) {
        const ElfSymbol symbol = ElfSymbol::at(table, index, module);
        if (symbol.defined || !symbol.required) continue;
        const int version = u16(versions, 2 * index) & 0x7fff;
        if (dependency != nullptr ? is_among(version, dependency->version_indexes) : version <= 1) {
            offsets.push_back(symbol.name);
        }
    }
    std::ranges::sort(offsets);
    std::vector<std::string> names;
    for (const std::uint32_t offset : offsets) {
        std::string name = source.text_at(module.tables.names.offset + offset);
        if (!name.empty() && name.size() < longest_symbol) names.push_back(std::move(name));
    }
    return names;
}

std::vector<std::string> pe_imports_from(Source& source, const Module& module, const Dependency& dependency) {
    const auto start = module.offset_of(dependency.import_names);
    const std::size_t stride = module.wide ? 8 : 4;
    const std::string table = start ? source.read({*start, most_imports * stride}) : "";
    std::vector<std::string> names;
    for (std::size_t at = 0; at < table.size(); at += stride) {
        const std::uint64_t entry = module.wide ? u64(table, at) : u32(table, at);
        if (entry == 0) break;
        const bool by_ordinal = (entry >> (8 * stride - 1)) != 0;
        const auto hint = by_ordinal ? std::nullopt : module.offset_of(entry);
        std::string name = hint ? source.text_at(*hint + 2) : "";
        if (!name.empty() && name.size() < longest_symbol) names.push_back(std::move(name));
    }
    return names;
}

// Both walks give up, visiting nothing, on tables too large to read whole.
void visit_elf_exports(Source& source, const Module& module, const ExportVisitor& visit) {
    if (std::max(module.tables.symbols.size, module.tables.names.size) > Source::largest_read) return;
    const std::string table = source.read(module.tables.symbols);
    const std::string names = source.read(module.tables.names);
    for (std::size_t index = 0; index < table.size() / ElfSymbol::size_in(module); ++index) {
        const ElfSymbol symbol = ElfSymbol::at(table, index, module);
        if (symbol.defined && !visit(symbol_in(names, symbol.name), symbol.address)) return;
    }
}

void visit_pe_exports(Source& source, const Module& module, const ExportVisitor& visit) {
    if (module.tables.symbols.size > Source::largest_read) return;
    const std::string directory = source.read(module.tables.symbols);
    const auto within = [&](std::uint64_t address) {
        return module.offset_of(address).value_or(0) - module.tables.symbols.offset;
    };
    const std::uint64_t functions = within(u32(directory, 28));
    const std::uint64_t names = within(u32(directory, 32));
    const std::uint64_t ordinals = within(u32(directory, 36));
    const std::uint64_t count = std::min<std::uint64_t>(u32(directory, 24), 0x10000);
    for (std::uint64_t index = 0; index < count && names < directory.size(); ++index) {
        const std::uint64_t ordinal = u16(directory, ordinals + 2 * index);
        const std::string_view name = symbol_in(directory, within(u32(directory, names + 4 * index)));
        if (!name.empty() && !visit(name, u32(directory, functions + 4 * ordinal))) return;
    }
}

void visit_exports(Source& source, const Module& module, const ExportVisitor& visit) {
    (module.format == Binary::Format::pe ? visit_pe_exports : visit_elf_exports)(source, module, visit);
}

// The table ends with the hash of every exported name, so megabytes of names need not be read.
std::vector<std::uint32_t> stored_hashes(Source& source, const Module& module) {
    if (module.tables.gnu_hash.size > Source::largest_read) return {};
    const std::string table = source.read(module.tables.gnu_hash);
    const std::uint64_t first = 16 + (module.wide ? 8ULL : 4ULL) * u32(table, 8) + 4ULL * u32(table, 0);
    std::vector<std::uint32_t> hashes;
    for (std::uint64_t at = first; at + 4 <= table.size(); at += 4) hashes.push_back(u32(table, at) | 1U);
    return hashes;
}

}  // namespace

std::vector<std::string> read_imports(Source& source, const Module& module, const Dependency* dependency) {
    if (module.format == Binary::Format::elf) return elf_imports(source, module, dependency);
    return dependency != nullptr ? pe_imports_from(source, module, *dependency) : std::vector<std::string>();
}

Exports::Exports(Source& source, const Module& module) : hashes_(stored_hashes(source, module)) {
    if (hashes_.empty()) {
        visit_exports(source, module, [&](std::string_view name, std::uint64_t) {
            hashes_.push_back(symbol_hash(name));
            return true;
        });
    }
    std::ranges::sort(hashes_);
    // A file may export nothing at all, which differs from a table that was not found or not read.
    const std::uint64_t table = module.tables.symbols.size;
    const bool empty = module.format == Binary::Format::pe
                           ? table == 0
                           : table > 0 && std::max(table, module.tables.names.size) <= Source::largest_read;
    known_ = !hashes_.empty() || (empty && !module.damage);
}

bool Exports::contains(std::string_view name) const { return std::ranges::binary_search(hashes_, symbol_hash(name)); }

bool exports_any(Source& source, const Module& module, const std::function<bool(std::string_view)>& wanted) {
    bool found = false;
    visit_exports(source, module, [&](std::string_view name, std::uint64_t) {
        found = wanted(name);
        return !found;
    });
    return found;
}

std::string read_export(Source& source, const Module& module, std::string_view name, std::size_t count) {
    std::optional<std::uint64_t> offset;
    visit_exports(source, module, [&](std::string_view exported, std::uint64_t address) {
        if (exported == name) offset = module.offset_of(address);
        return !offset;
    });
    return offset ? source.read({*offset, count}) : "";
}

}  // namespace cudafit::binary
