#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "sources/machine/platform.hpp"
#include "sources/toolkits/toolkits.hpp"
#include "system/files.hpp"
#include "system/process.hpp"

namespace cudafit::sources {
namespace {

// WSL2 puts Windows' whole Path on PATH, and listing those folders is slow.
std::vector<std::string> compiler_folders(const Machine& machine) {
    auto folders = machine.folders_in("PATH");
    std::erase_if(folders,
                  [](const auto& folder) { return folder.starts_with("/mnt/c/") || contains(folder, "ccache"); });
    return folders;
}

std::string default_compiler(const Machine& machine) {
    const Variables search{{"PATH", join(compiler_folders(machine), ":")}};
    const std::string named = compiler_named_for_nvcc(machine);
    if (contains(named, "/")) return is_folder(named) ? join_path(named, "gcc") : named;
    if (!named.empty()) return find_program(named, search).value_or("");
    // nvcc runs gcc, which can compile C++ only where g++ is installed.
    return find_program("g++", search) ? find_program("gcc", search).value_or("") : "";
}

bool names_cxx_compiler(const std::string& name) {
    const auto suffix = after(name, "++");
    const auto stem = before(name, "++");
    const bool plain = suffix.empty() || (suffix.starts_with('-') && parse_integer(before(suffix.substr(1), ".")));
    return contains(name, "++") && (stem == "g" || stem == "clang") && plain;
}

}  // namespace

std::vector<Compiler> probe_compilers(const Machine& machine) {
    std::vector<Compiler> compilers;
    if (const std::string path = default_compiler(machine); is_file(path)) {
        compilers.push_back(read_compiler(path));
        compilers.back().is_default = true;
    }
    std::vector<std::string> seen;
    for (const auto& folder : distinct_folders(compiler_folders(machine))) {
        for (const auto& path : entries_of(folder)) {
            if (!names_cxx_compiler(file_name(path)) || !is_file(path) || is_among(real_path(path), seen)) continue;
            seen.push_back(real_path(path));
            const Compiler found = read_compiler(path);
            const auto is_same = [&](const Compiler& known) {
                return known.family == found.family && known.version == found.version;
            };
            if (std::ranges::none_of(compilers, is_same)) compilers.push_back(found);
        }
    }
    return compilers;
}

}  // namespace cudafit::sources
