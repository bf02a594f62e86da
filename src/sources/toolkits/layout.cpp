#include "sources/toolkits/layout.hpp"

#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "system/files.hpp"

namespace cudafit::sources {

std::vector<std::string> library_folders_of(const std::string& root) {
    return distinct_folders(on_windows ? matching_paths(root, {"bin/x64", "bin", "bin/1*", "bin/1*/x64", "Library/bin"})
                                       : matching_paths(root, {"lib/x86_64-linux-gnu", "lib/aarch64-linux-gnu", "lib64",
                                                               "lib", "targets/*/lib"}));
}

std::vector<std::string> include_folders_of(const std::string& root) {
    return distinct_folders(matching_paths(root, {"include", "include/x86_64-linux-gnu", "include/aarch64-linux-gnu",
                                                  "targets/*/include", "Library/include"}));
}

std::optional<int> defined_number(std::string_view header, std::string_view name) {
    for (auto at = header.find(name); at != std::string_view::npos; at = header.find(name, at + 1)) {
        const auto words = split_words(before(header.substr(header.rfind('\n', at) + 1), "\n"));
        if (words.size() < 3 || words[0] != "#define" || words[1] != name) continue;
        if (const auto number = Version::parse(words[2])) return number->major();
    }
    return std::nullopt;
}

std::optional<Version> defined_version(std::string_view header, const std::array<const char*, 3>& names) {
    const auto major = defined_number(header, names[0]);
    const auto minor = defined_number(header, names[1]);
    if (!major || !minor) return std::nullopt;
    return Version{*major, *minor, defined_number(header, names[2]).value_or(0)};
}

std::map<std::string, std::string> settings_in(std::string_view text) {
    std::map<std::string, std::string> settings;
    for (const auto line : split_lines(text)) settings.emplace(lower(trim(before(line, "="))), trim(after(line, "=")));
    return settings;
}

std::optional<Version> version_in_file_name(const std::string& library) {
    return Version::parse(after(file_name(real_path(library)), ".so."));
}

std::optional<Version> conda_package_version(const std::string& prefix, const std::string& package) {
    for (const auto& record : entries_of(join_path(prefix, "conda-meta"), package + "-")) {
        if (auto version = Version::parse(file_name(record).substr(package.size() + 1))) return version;
    }
    return std::nullopt;
}

Origin origin_of(const std::string& root, const Machine& machine) {
    if (is_inside(root, real_path(store_folder(machine)))) return Origin::store;
    if (contains(root, "site-packages") || contains(root, "dist-packages")) return Origin::pip;
    if (is_folder(join_path(root, "conda-meta"))) return Origin::conda;
    const bool has_uninstaller =
        !first_file(root, {"bin/cuda-uninstaller"}).empty() || !matching_paths(root, {"bin/uninstall_cuda*"}).empty();
    if (on_windows || has_uninstaller) return Origin::installer;
    // NVIDIA's deb and rpm packages register their folder under this name.
    const bool registered = is_file(machine.at("/etc/ld.so.conf.d/000_cuda.conf"));
    const bool packaged =
        same_path(root, machine.at("/usr")) || (registered && is_inside(root, machine.at("/usr/local")));
    return packaged ? Origin::system : Origin::unknown;
}

}  // namespace cudafit::sources
