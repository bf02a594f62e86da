// The ELF format: System V ABI, chapters 4 and 5, with GNU's symbol versions.
#include <algorithm>
#include <map>

#include "core/base/strings.hpp"
#include "core/binary/formats/module.hpp"

namespace cudafit::binary {
namespace {

enum ElfSegmentType : std::uint32_t { pt_load = 1, pt_dynamic = 2, pt_interp = 3 };
enum ElfSectionType : std::uint32_t {
    sht_nobits = 8,
    sht_dynsym = 11,
    sht_gnu_hash = 0x6ffffff6,
    sht_gnu_versym = 0x6fffffff,
};
enum ElfTag : std::uint64_t {
    dt_needed = 1,
    dt_strtab = 5,
    dt_strsz = 10,
    dt_soname = 14,
    dt_rpath = 15,
    dt_runpath = 29,
    dt_flags_1 = 0x6ffffffb,
    dt_verdef = 0x6ffffffc,
    dt_verneed = 0x6ffffffe,
};
constexpr std::uint64_t df_1_nodeflib = 0x800;
constexpr std::uint16_t ver_flg_weak = 2;
constexpr std::uint16_t et_exec = 2;
constexpr std::uint16_t em_cuda = 190;
// Far above any real file's, so that a damaged chain ends soon.
constexpr std::size_t most_elf_records = 1024;

std::string elf_architecture(std::uint16_t machine) {
    static const std::map<int, std::string> names{{3, "x86"},     {21, "ppc64le"},  {40, "arm"},
                                                  {62, "x86_64"}, {183, "aarch64"}, {243, "riscv"}};
    const auto found = names.find(machine);
    return found == names.end() ? "machine " + std::to_string(machine) : found->second;
}

class ElfReader {
public:
    explicit ElfReader(Source& source) : source_(source), header_(source.read({0, 64})) {}

    Module read() {
        const bool big_endian = header_.size() > 5 && header_[5] == 2;
        if (big_endian || u16(header_, 18) == em_cuda) return {};
        module_.format = Binary::Format::elf;
        module_.wide = header_.size() <= 4 || header_[4] != 1;
        if (!module_.require({0, pick(52, 64)}, source_)) return module_;
        module_.architecture = elf_architecture(u16(header_, 18));
        module_.program = u16(header_, 16) == et_exec;
        if (header_[4] < 1 || header_[4] > 2 || header_[5] != 1) mark_senseless();
        const Extent dynamic = read_segments();
        const bool segments_whole = !module_.damage && dynamic.size > 0;
        read_sections();
        if (dynamic.size > 0) read_dynamic(dynamic);
        module_.damage.loads = segments_whole && module_.damage.kind == Damage::Kind::cut;
        module_.program = module_.program || (has_interpreter_ && module_.soname.empty());
        return std::move(module_);
    }

private:
    std::uint64_t pick(std::uint64_t narrow, std::uint64_t wide) const { return module_.wide ? wide : narrow; }

    // An address or size, which lies at one offset in 32-bit files and at another in 64-bit ones.
    std::uint64_t word(std::string_view bytes, std::uint64_t narrow, std::uint64_t wide) const {
        return module_.wide ? u64(bytes, wide) : u32(bytes, narrow);
    }

    void mark_senseless() {
        if (!module_.damage) module_.damage = {Damage::Kind::headers, source_.size()};
    }

    std::string read_table(std::uint64_t offset, std::uint64_t count, std::uint64_t stride, std::uint64_t expected) {
        if (count > 0 && stride != expected) {
            mark_senseless();
            return {};
        }
        return module_.require({offset, count * stride}, source_) ? source_.read({offset, count * stride}) : "";
    }

    Extent read_segments() {
        const std::uint64_t stride = pick(32, 56);
        const std::string table =
            read_table(word(header_, 28, 32), u16(header_, pick(44, 56)), u16(header_, pick(42, 54)), stride);
        Extent dynamic;
        for (std::size_t at = 0; at < table.size(); at += stride) {
            const std::string_view entry = std::string_view(table).substr(at, stride);
            const Extent bytes{word(entry, 4, 8), word(entry, 16, 32)};
            const std::uint32_t type = u32(entry, 0);
            if (type == pt_load || type == pt_dynamic) module_.require(bytes, source_);
            if (type == pt_load && module_.segments.size() < most_elf_records) {
                module_.segments.push_back({word(entry, 8, 16), bytes});
            }
            if (type == pt_dynamic) dynamic = bytes;
            if (type == pt_interp) has_interpreter_ = true;
        }
        return dynamic;
    }

    void read_sections() {
        const std::uint64_t stride = pick(40, 64);
        const std::string table =
            read_table(word(header_, 32, 40), u16(header_, pick(48, 60)), u16(header_, pick(46, 58)), stride);
        const auto extent_at = [&](std::uint64_t at) {
            return Extent{word(table, at + 16, at + 24), word(table, at + 20, at + 32)};
        };
        const std::string names = source_.read(extent_at(u16(header_, pick(50, 62)) * stride));
        for (std::size_t at = 0; at < table.size(); at += stride) {
            const std::uint32_t type = u32(table, at + 4);
            const Extent bytes = extent_at(at);
            if (type == sht_nobits) continue;
            if (type == sht_dynsym) module_.tables.symbols = bytes;
            if (type == sht_gnu_hash) module_.tables.gnu_hash = bytes;
            if (type == sht_gnu_versym) module_.tables.versions = bytes;
            const std::size_t start = std::min<std::size_t>(u32(table, at), names.size());
            const std::string_view name = text_in(std::string_view(names).substr(start, 16), 0);
            if (name == ".rodata") module_.constants = bytes;
            if (name == ".nv_fatbin" && module_.require(bytes, source_)) module_.fatbin = bytes;
            if (name == "__nv_relfatbin" && module_.require(bytes, source_)) module_.relocatable_fatbin = bytes;
        }
    }

    // Reading stops at a few megabytes of names, which only a damaged file reaches.
    std::string name_at(std::uint64_t index) {
        if (index >= module_.tables.names.size || name_bytes_ > Source::largest_read / 4) return {};
        std::string name = source_.text_at(module_.tables.names.offset + index);
        name_bytes_ += name.size();
        return name;
    }

    void read_dynamic(Extent extent) {
        const std::uint64_t stride = pick(8, 16);
        const std::string table = source_.read({extent.offset, std::min(extent.size, most_elf_records * stride)});
        if (table.empty()) return;
        std::map<std::uint64_t, std::uint64_t> tags;
        std::vector<std::uint64_t> needed;
        for (std::size_t at = 0; word(table, at, at) != 0; at += stride) {
            const std::uint64_t value = word(table, at + 4, at + 8);
            if (word(table, at, at) == dt_needed) needed.push_back(value);
            tags[word(table, at, at)] = value;
        }
        const auto names = tags.contains(dt_strtab) ? module_.offset_of(tags[dt_strtab]) : std::nullopt;
        if (!names) return mark_senseless();
        module_.tables.names = {*names, tags[dt_strsz]};

        for (const std::uint64_t index : needed) {
            std::string name = name_at(index);
            if (name.empty()) return mark_senseless();
            module_.dependencies.push_back({.name = std::move(name)});
        }
        if (tags.contains(dt_soname)) module_.soname = name_at(tags[dt_soname]);
        if (tags.contains(dt_runpath)) {
            module_.runpath = split(name_at(tags[dt_runpath]), ':');
        } else if (tags.contains(dt_rpath)) {
            module_.rpath = split(name_at(tags[dt_rpath]), ':');
        }
        module_.skips_default_folders = (tags[dt_flags_1] & df_1_nodeflib) != 0;
        if (tags.contains(dt_verneed)) read_needed_versions(tags[dt_verneed]);
        if (tags.contains(dt_verdef)) read_defined_versions(tags[dt_verdef]);
    }

    // Version records form chains, each giving the distance to the next at `link`.
    void walk_chain(std::optional<std::uint64_t> offset, std::size_t size, std::size_t link,
                    const std::function<void(std::uint64_t, std::string_view)>& visit) {
        while (offset && records_++ < 4 * most_elf_records) {
            const std::string record(source_.peek(*offset, size));
            if (record.size() < size) return;
            visit(*offset, record);
            offset = u32(record, link) == 0 ? std::nullopt : std::optional(*offset + u32(record, link));
        }
    }

    void read_needed_versions(std::uint64_t address) {
        walk_chain(module_.offset_of(address), 16, 12, [&](std::uint64_t offset, std::string_view record) {
            const auto dependency = std::ranges::find(module_.dependencies, name_at(u32(record, 4)), &Dependency::name);
            if (dependency == module_.dependencies.end()) return;
            walk_chain(offset + u32(record, 8), 16, 12, [&](std::uint64_t, std::string_view need) {
                dependency->version_indexes.push_back(u16(need, 6));
                if ((u16(need, 4) & ver_flg_weak) != 0) return;
                const std::string& version = dependency->versions.emplace_back(name_at(u32(need, 8)));
                if (version.starts_with("GLIBC_")) {
                    module_.glibc = std::max(module_.glibc, Version::parse(after(version, "_")));
                }
            });
        });
    }

    void read_defined_versions(std::uint64_t address) {
        walk_chain(module_.offset_of(address), 20, 16, [&](std::uint64_t offset, std::string_view record) {
            module_.defined_versions.push_back(name_at(u32(source_.peek(offset + u32(record, 12), 4), 0)));
        });
    }

    Source& source_;
    std::string header_;
    Module module_;
    bool has_interpreter_ = false;
    std::size_t records_ = 0;
    std::uint64_t name_bytes_ = 0;
};

}  // namespace

Module read_elf(Source& source) { return ElfReader(source).read(); }

}  // namespace cudafit::binary
