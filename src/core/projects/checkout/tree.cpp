#include "core/projects/checkout/tree.hpp"

#include <array>
#include <deque>
#include <set>

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/builds.hpp"
#include "core/projects/formats/names.hpp"
#include "core/python/module_source.hpp"

namespace cudafit::projects {
namespace {

constexpr std::ptrdiff_t deepest_folder = 10;
constexpr std::size_t most_folders = 1500;
constexpr std::size_t most_entries = 20000;
constexpr std::size_t most_modules = 300;
constexpr std::size_t module_start = 4096;

// A module is named as its family is.
constexpr std::array frameworks{"torch", "tensorflow", "jax", "paddle", "cupy"};
constexpr std::array torch_companions{"torchvision", "torchaudio"};

bool holds_no_source(const std::string& name) {
    constexpr std::array names{"build", "dist", "node_modules", "site-packages", "__pycache__", "__pypackages__"};
    return name.starts_with('.') || name.ends_with(".egg-info") || is_among(name, names);
}

bool is_environment(const std::vector<Listed>& entries) {
    constexpr std::array marks{"pyvenv.cfg", "conda-meta", "python.exe", "CMakeCache.txt"};
    return std::ranges::any_of(entries, [&](const Listed& entry) { return is_among(entry.name, marks); });
}

}  // namespace

Tree read_tree(const std::string& folder, const Disk& disk) {
    constexpr std::array native_endings{".c", ".cc", ".cpp", ".cxx", ".cu", ".pyx", ".f", ".f90", ".F90", ".rs"};
    Tree tree{folder};
    std::deque<std::string> waiting{""};
    for (std::size_t folders = 0, count = 0; !waiting.empty() && folders < most_folders && count < most_entries;
         ++folders) {
        const std::string place = std::move(waiting.front());
        waiting.pop_front();
        const auto entries = disk.list(join_path(folder, place)).value_or(std::vector<Listed>{});
        if (!place.empty() && is_environment(entries)) continue;
        count += entries.size();
        for (const Listed& entry : entries) {
            if (entry.is_folder) {
                if (!entry.is_link && !holds_no_source(entry.name) && std::ranges::count(place, '/') < deepest_folder)
                    waiting.push_back(place + entry.name + "/");
                continue;
            }
            const auto ending = std::string_view(entry.name).substr(std::min(entry.name.rfind('.'), entry.name.size()));
            if (ending == ".py") tree.python.push_back(place + entry.name);
            if (ending == ".cu") tree.cuda.push_back(place + entry.name);
            if (is_among(ending, native_endings)) tree.native.push_back(place + entry.name);
        }
    }
    return tree;
}

std::vector<std::string> frameworks_imported(const Tree& tree, std::size_t least_percent, const Disk& disk) {
    std::map<std::string, std::size_t> users;
    std::size_t count = 0;
    for (const std::string& path : tree.python) {
        if (is_for_developers(parent_path(path)) || file_name(path) == "setup.py") continue;
        if (++count > most_modules) break;
        std::set<std::string> modules;
        for (const auto& import :
             python::read_module_source(disk.peek(join_path(tree.folder, path), module_start)).imports) {
            if (import.level == 0) modules.emplace(before(import.module, "."));
        }
        if (modules.contains("torchvision") || modules.contains("torchaudio")) modules.insert("torch");
        for (const std::string& module : modules) ++users[module];
    }
    std::size_t most = 1;
    for (const char* framework : frameworks) most = std::max(most, users[framework]);
    std::vector<std::string> used;
    for (const char* framework : frameworks) {
        if (2 * users[framework] > most && 100 * users[framework] >= least_percent * count)
            used.emplace_back(framework);
    }
    for (const char* companion : torch_companions) {
        if (users[companion] > 0 && is_among("torch", used)) used.emplace_back(companion);
    }
    return used;
}

bool is_framework(const std::string& name) {
    const std::string family = catalog::family_of(name);
    return is_among(family, frameworks) || is_among(family, torch_companions) ||
           std::ranges::any_of(frameworks,
                               [&](const char* other) { return is_among(name, catalog::cpu_twins_of(other)); });
}

std::vector<std::string> empty_submodules(const std::string& folder, const Disk& disk) {
    std::vector<std::string> empty;
    const std::string text = disk.peek(join_path(folder, ".gitmodules"), std::size_t{64} << 10);
    for (const auto line : split_lines(text)) {
        if (trim(before(line, "=")) != "path") continue;
        const std::string path = replace_all(trim(after(line, "=")), "\"", "");
        const auto entries = disk.list(join_path(folder, path));
        // Lines often outlive their submodule. Git makes a folder for each that there still is.
        if (entries && entries->empty()) empty.push_back(path);
    }
    return empty;
}

}  // namespace cudafit::projects
