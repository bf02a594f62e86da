#include "sources/python/imports/records.hpp"

#include <array>
#include <set>

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/binary/describe.hpp"
#include "core/catalog/known_packages.hpp"
#include "system/files.hpp"
#include "system/parallel.hpp"

namespace cudafit::sources {
namespace {

constexpr std::size_t most_examples = 3;

// People strip these from images on purpose, and Python makes its caches again.
bool is_dispensable(const RecordedFile& file) {
    constexpr std::array endings{".pyc", ".pyi", ".h",   ".hpp", ".cuh",   ".a",      ".lib",
                                 ".md",  ".rst", ".pxd", ".pyx", ".cmake", "py.typed"};
    constexpr std::array folders{"include", "tests", "test", "doc", "docs", "examples", "benchmarks", "licenses"};
    const std::string_view path = file.path;
    if (path.starts_with("..") || is_absolute_path(path) || contains(path, ".dist-info")) return true;
    // A folder is a package without it.
    if (path.ends_with("__init__.py") && file.size == "0") return true;
    if (std::ranges::any_of(endings, [&](const char* ending) { return path.ends_with(ending); })) return true;
    for (std::string_view rest = path; contains(rest, "/"); rest = after(rest, "/")) {
        if (is_among(before(rest, "/"), folders)) return true;
    }
    return false;
}

// Empty for a file that `import` does not take.
std::string dotted_name_of(std::string_view path) {
    const std::string_view file = path.substr(path.rfind('/') + 1);
    if (!file.ends_with(".py") && !file.ends_with(".so") && !file.ends_with(".pyd")) return {};
    std::string name = replace_all(path.substr(0, path.size() - file.size()), "/", ".");
    if (before(file, ".") != "__init__") return name.append(before(file, "."));
    return name.substr(0, name.size() - 1);
}

struct Comparison {
    std::string record;
    std::vector<std::string> gone;
    std::vector<std::string> unreadable;
    int recorded = 0;
};

// One listing a folder is far cheaper than one question a file.
Comparison compare_package(const Package* package) {
    Comparison comparison{.record = replace_all(read_record_text(*package), "\\", "/")};
    std::map<std::string_view, std::vector<std::string_view>> by_folder;
    for (const RecordedFile& file : recorded_files(comparison.record)) {
        // conda splits a wheel's other files among several packages.
        const bool is_module = file.path.ends_with(".py") || contains(file.path, ".cpython-");
        if (is_dispensable(file) || (package->installer == "conda" && !is_module)) continue;
        by_folder[file.path.substr(0, file.path.rfind('/') + 1)].push_back(file.path);
        ++comparison.recorded;
    }
    const std::string site = parent_path(package->source);
    for (const auto& [relative, paths] : by_folder) {
        const std::string folder = normal_path(join_path(site, relative));
        const auto entries = paths.size() > 2 && !relative.empty() ? list_folder(folder) : std::vector<FolderEntry>{};
        if (!entries && is_folder(folder)) comparison.unreadable.push_back(folder);
        for (const std::string_view path : paths) {
            const std::string_view name = path.substr(relative.size());
            if (entries && std::ranges::binary_search(*entries, name, {}, &FolderEntry::name)) continue;
            const FileKind kind = kind_of(join_path(folder, name));
            if (kind == FileKind::missing) comparison.gone.emplace_back(path);
            if (kind == FileKind::unreachable) add_once(comparison.unreadable, folder);
        }
    }
    std::ranges::stable_sort(comparison.gone, {},
                             [](const std::string& path) { return !binary::is_named_like_library(path); });
    return comparison;
}

// The packages of a namespace may all hold its __init__.py.
bool is_own_code(const RecordedFile& file, const Package& package) {
    if (is_dispensable(file) || (!file.path.ends_with(".py") && !binary::is_named_like_library(file.path)))
        return false;
    if (after(file.path, "/") != "__init__.py") return true;
    const auto* known = catalog::known_package(package.name);
    return known != nullptr && known->is_framework;
}

// Only packages with a top-level module in common can overlap.
void note_shared_files(PythonEnvironment& environment, const std::vector<Package*>& packages) {
    std::map<std::string, std::vector<Package*>> by_module;
    for (Package& package : environment.packages) {
        for (const std::string& module : package.modules)
            by_module[join_path(package.folder, module)].push_back(&package);
    }
    for (const auto& [module, sharers] : by_module) {
        if (sharers.size() < 2 || std::ranges::find_first_of(sharers, packages) == sharers.end()) continue;
        std::map<std::string, std::pair<Package*, std::string>> first_records;
        for (Package* package : sharers) {
            const std::string record = read_record_text(*package);
            for (const RecordedFile& file : recorded_files(record)) {
                if (!is_own_code(file, *package)) continue;
                const auto& [other, hash] =
                    first_records.try_emplace(std::string(file.path), package, file.hash).first->second;
                if (other == package || (hash == file.hash && !hash.empty())) continue;
                add_once(package->damage.shared_with, other->name);
                add_once(other->damage.shared_with, package->name);
            }
        }
    }
}

}  // namespace

std::string read_record_text(const Package& package) { return read_file_or_empty(join_path(package.source, "RECORD")); }

std::vector<RecordedFile> recorded_files(std::string_view record) {
    std::vector<RecordedFile> files;
    for (const auto line : split_lines(record)) {
        // The path is quoted if it has a comma.
        const bool quoted = line.starts_with('"');
        const auto path = quoted ? before(line.substr(1), "\"") : before(line, ",");
        const auto rest = after(line.substr(path.size() + (quoted ? 1 : 0)), ",");
        if (!path.empty()) files.push_back({path, before(rest, ","), after(rest, ",")});
    }
    return files;
}

GoneModules compare_with_records(PythonEnvironment& environment, const std::vector<Package*>& packages) {
    GoneModules modules;
    const std::vector<Comparison> comparisons = mapped_in_parallel(packages, compare_package);
    for (std::size_t index = 0; index < packages.size(); ++index) {
        Package& package = *packages[index];
        const Comparison& comparison = comparisons[index];
        for (const std::string& folder : comparison.unreadable) {
            const auto holds_it = [&](const std::string& outer) { return is_inside(folder, outer); };
            if (std::ranges::none_of(environment.unreadable_folders, holds_it))
                environment.unreadable_folders.push_back(folder);
        }
        // A recipe of conda's may leave an extension out, which shows only if something imports it.
        package.damage.gone = static_cast<int>(std::ranges::count_if(comparison.gone, [&](const std::string& file) {
            return package.installer != "conda" || file.ends_with(".py");
        }));
        package.damage.recorded = comparison.recorded;
        package.damage.record_lost = comparison.record.empty() && package.source.ends_with(".dist-info");
        const std::string namesake = replace_all(package.name, "-", "_");
        if (package.damage.record_lost && package.modules.empty() && is_folder(join_path(package.folder, namesake)))
            package.modules = {namesake};
        for (const std::string& file : comparison.gone) {
            const std::string path = join_path(parent_path(package.source), file);
            if (package.damage.examples.size() < most_examples) package.damage.examples.push_back(path);
            modules.emplace(dotted_name_of(file), GoneModule{package.name, path});
        }
    }
    modules.erase("");
    note_shared_files(environment, packages);
    return modules;
}

RecordIndex::RecordIndex(const PythonEnvironment& environment) {
    for (const Package& package : environment.packages) {
        for (const std::string& module : package.modules) by_module_.emplace(module, &package);
    }
}

const Package* RecordIndex::owner_of(const std::string& top, const std::string& path) {
    const auto [first, last] = by_module_.equal_range(top);
    const Package* owner = nullptr;
    for (auto candidate = first; candidate != last; ++candidate) {
        const Package& package = *candidate->second;
        const auto mapped_to = package.module_paths.find(top);
        if (mapped_to != package.module_paths.end() && is_inside(path, mapped_to->second)) return &package;
        if (!is_inside(path, join_path(package.folder, top)) && !same_path(parent_path(path), package.folder)) continue;
        if (std::next(first) != last && !entry(package, path)) continue;
        if (owner == nullptr || !owner->overwritten_by.empty()) owner = &package;
    }
    return owner;
}

std::optional<std::int64_t> RecordIndex::size_of(const Package& package, const std::string& path) {
    const auto file = package.damage.shared_with.empty() ? entry(package, path) : std::nullopt;
    return file ? parse_integer(file->size) : std::nullopt;
}

const Package* RecordIndex::provider_of(const std::string& top) const {
    const auto found = by_module_.lower_bound(top);
    return found == by_module_.end() || found->first != top ? nullptr : found->second;
}

std::optional<RecordedFile> RecordIndex::entry(const Package& package, const std::string& path) {
    const auto [text, is_new] = texts_.try_emplace(&package);
    if (is_new) text->second = "\n" + replace_all(read_record_text(package), "\\", "/");
    if (path.size() <= package.folder.size()) return std::nullopt;
    const auto at = text->second.find("\n" + replace_all(path.substr(package.folder.size() + 1), "\\", "/") + ",");
    if (at == std::string::npos) return std::nullopt;
    return recorded_files(before(std::string_view(text->second).substr(at + 1), "\n")).front();
}

}  // namespace cudafit::sources
