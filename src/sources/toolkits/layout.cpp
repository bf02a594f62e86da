#include "sources/toolkits/layout.hpp"

#include <set>

#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "system/files.hpp"

namespace cudafit::sources {
namespace {

std::vector<std::string> matching_folders(const std::string& root, std::initializer_list<std::string_view> patterns) {
    std::vector<std::string> paths;
    for (const auto pattern : patterns) append(paths, matching_paths(root, pattern));
    return distinct_folders(std::move(paths));
}

}  // namespace

std::string first_file(const std::string& root, std::initializer_list<std::string_view> names) {
    for (const auto name : names) {
        if (is_file(join_path(root, name))) return join_path(root, name);
    }
    return {};
}

std::vector<std::string> matching_paths(const std::string& root, std::string_view pattern) {
    if (root.empty()) return {};
    if (pattern.empty()) return {root};
    const auto name = before(pattern, "/");
    const std::string literal = join_path(root, name);
    std::vector<std::string> paths;
    if (name.ends_with('*')) {
        for (const auto& entry : entries_of(root, before(name, "*"))) {
            append(paths, matching_paths(entry, after(pattern, "/")));
        }
    } else if (kind_of(literal) != FileKind::missing) {
        paths = matching_paths(literal, after(pattern, "/"));
    }
    return paths;
}

void append(std::vector<std::string>& paths, const std::vector<std::string>& more) {
    paths.insert(paths.end(), more.begin(), more.end());
}

std::vector<std::string> distinct_folders(std::vector<std::string> paths) {
    std::set<std::string> seen;
    std::erase_if(paths, [&](const auto& path) { return !is_folder(path) || !seen.insert(real_path(path)).second; });
    return paths;
}

std::vector<std::string> library_folders_of(const std::string& root) {
    if (on_windows) return matching_folders(root, {"bin/x64", "bin", "bin/1*", "bin/1*/x64", "Library/bin"});
    return matching_folders(root, {"lib/x86_64-linux-gnu", "lib/aarch64-linux-gnu", "lib64", "lib", "targets/*/lib"});
}

std::vector<std::string> include_folders_of(const std::string& root) {
    return matching_folders(root, {"include", "include/x86_64-linux-gnu", "include/aarch64-linux-gnu",
                                   "targets/*/include", "Library/include"});
}

std::optional<int> defined_number(std::string_view header, std::string_view name) {
    for (auto at = header.find(name); at != std::string_view::npos; at = header.find(name, at + 1)) {
        const auto words = split_words(before(header.substr(header.rfind('\n', at) + 1), "\n"));
        if (words.size() < 3 || words[0] != "#define" || words[1] != name) continue;
        if (const auto number = Version::parse(words[2])) return number->major();
    }
    return std::nullopt;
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
        !first_file(root, {"bin/cuda-uninstaller"}).empty() || !matching_paths(root, "bin/uninstall_cuda*").empty();
    if (on_windows || has_uninstaller) return Origin::installer;
    // NVIDIA's deb and rpm packages register their folder under this name.
    const bool registered = is_file(machine.at("/etc/ld.so.conf.d/000_cuda.conf"));
    const bool packaged =
        same_path(root, machine.at("/usr")) || (registered && is_inside(root, machine.at("/usr/local")));
    return packaged ? Origin::system : Origin::unknown;
}

}  // namespace cudafit::sources
