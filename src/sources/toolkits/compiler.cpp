#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "sources/toolkits/toolkits.hpp"
#include "system/files.hpp"

namespace cudafit::sources {
namespace {

std::optional<Version> version_suffix(const std::string& program) {
    const std::string name = file_name(program);
    return Version::parse(name.substr(name.rfind('-') + 1));
}

// The versions that its name or the folders of its installation allow.
std::vector<Version> possible_versions(const std::string& program, Compiler::Family family) {
    if (const auto named = version_suffix(program)) return {*named};
    const std::string prefix = parent_path(parent_path(program));
    const auto folders = family == Compiler::Family::clang
                             ? matching_paths(prefix, {"lib*/clang/*"})
                             : mapped(matching_paths(prefix, {"lib*/gcc/*/*/cc1plus"}), parent_path);
    std::vector<Version> versions;
    for (const auto& folder : folders) {
        if (const auto version = Version::parse(file_name(folder))) add_once(versions, *version);
    }
    return versions;
}

// GCC's driver holds its full version as a string of its own.
std::optional<Version> spelled_out_version(std::string_view bytes, const Version& possible) {
    const std::string start = std::string(1, '\0') + std::to_string(possible.major()) + ".";
    for (auto at = bytes.find(start); at != std::string_view::npos; at = bytes.find(start, at + 1)) {
        auto version = Version::parse(bytes.substr(at + 1));
        if (version && version->size() == 3 && version->starts_with(possible)) return version;
    }
    return std::nullopt;
}

}  // namespace

Compiler read_compiler(const std::string& path) {
    const std::string real = real_path(path);
    const bool is_clang = contains(file_name(real), "clang");
    Compiler compiler{
        .family = is_clang ? Compiler::Family::clang : Compiler::Family::gcc, .path = path, .source = real};
    constexpr std::uint64_t largest_driver = 16 << 20;
    const std::string bytes = is_clang ? "" : read_file(real, largest_driver).value_or("");
    const bool is_wrapper = bytes.starts_with("#!") || contains(file_name(real), "ccache");
    if (is_wrapper) {
        compiler.version = version_suffix(real);
        return compiler;
    }
    const auto possible = possible_versions(real, compiler.family);
    if (possible.size() == 1) compiler.version = possible.front();
    for (const auto& candidate : possible) {
        if (auto version = spelled_out_version(bytes, candidate)) compiler.version = std::move(version);
    }
    return compiler;
}

std::string compiler_named_for_nvcc(const Machine& machine) {
    std::string named = machine.variable("NVCC_CCBIN");
    const std::string flags = machine.variable("NVCC_PREPEND_FLAGS") + " " + machine.variable("NVCC_APPEND_FLAGS");
    const auto words = split_words(replace_all(flags, "=", " "));
    for (std::size_t index = 0; index + 1 < words.size(); ++index) {
        if (words[index] == "-ccbin" || words[index] == "--compiler-bindir") named = words[index + 1];
    }
    return named;
}

}  // namespace cudafit::sources
