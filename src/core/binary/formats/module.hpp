#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/binary/formats/source.hpp"
#include "core/model/binary.hpp"

// What the system's loader reads of an ELF or PE file. Every byte is untrusted, and nothing here can fail:
// what makes no sense is recorded as damage or left out.
namespace cudafit::binary {

struct Dependency {
    std::string name;
    bool delayed = false;               // a PE delay import
    std::vector<std::string> versions;  // the symbol versions asked of it: "GLIBC_2.28"
    std::vector<int> version_indexes;   // ELF: the numbers by which symbols name those versions
    std::uint64_t import_names = 0;     // PE: the address of its import name table
};

// Where the file's bytes land in memory.
struct Segment {
    std::uint64_t address = 0;
    Extent bytes;
};

struct Module {
    Binary::Format format = Binary::Format::unknown;
    std::string architecture;
    bool wide = true;  // 64-bit
    bool program = false;
    std::uint64_t size = 0;  // of the file
    Damage damage;

    std::string soname;
    std::vector<Dependency> dependencies;
    std::vector<std::string> defined_versions;
    std::vector<std::string> rpath;  // empty if there is a RUNPATH, which overrides it
    std::vector<std::string> runpath;
    bool skips_default_folders = false;  // linked with -z nodeflib
    std::optional<Version> glibc;

    std::optional<Version> linker;     // PE: 14.x is the toolset of Visual C++ that built it
    std::uint64_t writable_bytes = 0;  // PE: what each process commits for it

    std::vector<Segment> segments;
    Extent fatbin;
    Extent relocatable_fatbin;  // the pieces that nvcc -rdc linked into one container of `fatbin`
    Extent constants;           // .rodata or .rdata
    struct SymbolTables {
        Extent symbols;  // .dynsym, or PE's export directory
        Extent names;
        Extent versions;
        Extent gnu_hash;
    } tables;

    std::optional<std::uint64_t> offset_of(std::uint64_t address) const;
    // Notes a cut if the file ends before `extent` does.
    bool require(Extent extent, const Source& source);
};

// The format stays unknown if the bytes are neither ELF nor PE.
Module read_module(Source& source);
Module read_elf(Source& source);
Module read_pe(Source& source);
// "x86_64" for the machine number of a PE or COFF header; "machine N" for one that Windows' CUDA does not run on.
std::string pe_architecture(std::uint16_t machine);

// The symbols that must be there for it to load: from `dependency`, or all that name no library if that is null.
std::vector<std::string> read_imports(Source& source, const Module& module, const Dependency* dependency);

// A module's exported names, as hashes. It may claim a name that it lacks, once in ten thousand, but never the reverse.
class Exports {
public:
    Exports(Source& source, const Module& module);
    bool known() const { return known_; }
    bool contains(std::string_view name) const;

private:
    std::vector<std::uint32_t> hashes_;
    bool known_ = false;
};

// Reads all its names, which takes long in a large library.
bool exports_any(Source& source, const Module& module, const std::function<bool(std::string_view)>& wanted);

// The first bytes of an exported function or constant; empty if there is none of that name.
std::string read_export(Source& source, const Module& module, std::string_view name, std::size_t count);

// An `ar` archive of ELF or COFF objects: libNAME.a, NAME.lib.
struct StaticLibrary {
    Module summary;  // format, architecture and damage; the format stays unknown for any other file
    std::vector<Extent> fatbins;
};

StaticLibrary read_static_library(Source& source);

}  // namespace cudafit::binary
