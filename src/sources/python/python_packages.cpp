#include <set>

#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/binary/describe.hpp"
#include "core/catalog/known_packages.hpp"
#include "sources/python/python.hpp"
#include "system/files.hpp"
#include "system/input_file.hpp"
#include "system/parallel.hpp"

namespace cudafit::sources {
namespace {

// A package with what its installer recorded.
struct Installed {
    Package package;
    std::map<std::string, std::optional<std::int64_t>> native_sizes;
    std::set<std::string, std::less<>> recorded_tops;  // the entries of site-packages that RECORD accounts for
    std::vector<std::string> declared_tops;            // those that top_level.txt names
};

void read_record(Installed& installed) {
    const std::string record = read_file_or_empty(join_path(installed.package.source, "RECORD"));
    for (const auto line : split_lines(record)) {
        // A line is path,hash,size, and the path is quoted if it has a comma.
        const auto path = line.starts_with('"') ? before(line.substr(1), "\"") : before(line, ",");
        const auto top = path.substr(0, path.find_first_of("/\\"));
        if (!installed.recorded_tops.contains(top)) installed.recorded_tops.emplace(top);
        if (!binary::is_named_like_library(path)) continue;
        installed.native_sizes[normal_path(join_path(installed.package.folder, path))] =
            parse_integer(line.substr(line.rfind(',') + 1));
    }
}

Installed read_installed(const std::string& metadata_path) {
    const std::string name = file_name(metadata_path);
    const std::string stem = name.substr(0, name.rfind('.'));
    Installed installed;
    Package& package = installed.package;
    package = {.name = normal_package_name(before(stem, "-")),
               .version = std::string(before(after(stem, "-"), "-")),
               .folder = parent_path(metadata_path),
               .source = metadata_path};
    if (catalog::known_package(package.name) != nullptr || !package.release()) {
        const std::string metadata = read_file_or_empty(first_file(metadata_path, {"METADATA", "PKG-INFO"}));
        for (const auto& value : header_values(metadata, "Name")) package.name = normal_package_name(value);
        for (auto& value : header_values(metadata, "Version")) package.version = std::move(value);
        package.requirements = header_values(metadata, "Requires-Dist");
        package.wheel_tags = header_values(read_file_or_empty(join_path(metadata_path, "WHEEL")), "Tag");
    }
    package.installer = trim(read_file_or_empty(join_path(metadata_path, "INSTALLER")));
    read_record(installed);
    if (installed.native_sizes.empty())
        installed.declared_tops = split_words(read_file_or_empty(join_path(metadata_path, "top_level.txt")));
    return installed;
}

// `budget` bounds the entries looked at, since PYTHONPATH can name any folder.
void collect_native_files(const FolderEntry& entry, std::vector<std::string>& files, int& budget) {
    if (entry.kind == FileKind::file && binary::is_named_like_library(entry.name)) files.push_back(entry.path);
    if (entry.kind != FileKind::folder || entry.name == "__pycache__" || entry.name == "include") return;
    for (const auto& inner : list_folder(entry.path).value_or(std::vector<FolderEntry>{})) {
        if (--budget < 0) return;
        if (!inner.is_link || inner.kind == FileKind::file) collect_native_files(inner, files, budget);
    }
}

// Libraries that no RECORD lists: those of eggs, of builds from source and of folders copied in.
void adopt_unrecorded(const FolderEntry& entry, std::vector<Installed>& found) {
    const std::string module(before(entry.name, "."));
    const auto records = [&](const Installed& installed) { return installed.recorded_tops.contains(entry.name); };
    if (module.empty() || module.starts_with('~') || std::ranges::any_of(found, records)) return;
    auto owner = std::ranges::find_if(found, [&](const Installed& installed) {
        return installed.package.name == normal_package_name(module) || is_among(module, installed.declared_tops);
    });
    const bool importable =
        entry.kind == FileKind::file || is_file(join_path(entry.path, "__init__.py")) || entry.name.ends_with(".egg");
    if (owner == found.end() && !importable) return;

    std::vector<std::string> files;
    int budget = 50000;
    collect_native_files(entry, files, budget);
    if (files.empty()) return;
    if (owner == found.end()) {
        Package package{
            .name = normal_package_name(before(module, "-")), .folder = parent_path(entry.path), .source = entry.path};
        owner = found.insert(owner, {.package = std::move(package)});
    }
    for (const auto& file : files) owner->native_sizes.try_emplace(file);
}

// Two packages that record the same library with different sizes cannot both be whole.
void settle_shared_files(std::vector<Installed>& found) {
    std::map<std::string, Installed*> owners;
    std::vector<std::pair<Installed*, std::string>> lost;
    for (auto& installed : found) {
        for (const auto& [path, size] : installed.native_sizes) {
            Installed*& owner = owners.try_emplace(path, &installed).first->second;
            if (owner->native_sizes.at(path) == size) continue;
            const auto file = InputFile::open(path);
            if (!file) continue;
            Installed* loser = &installed;
            if (size == static_cast<std::int64_t>(file->size())) std::swap(owner, loser);
            const bool owner_is_whole = owner->native_sizes.at(path) == static_cast<std::int64_t>(file->size());
            if (!owner_is_whole || loser->package.name == owner->package.name) continue;
            loser->package.overwritten_by = owner->package.name;
            lost.emplace_back(loser, path);
        }
    }
    for (const auto& [loser, path] : lost) loser->native_sizes.erase(path);
}

std::vector<Installed> read_site_folder(const std::vector<FolderEntry>& entries) {
    std::vector<std::string> records;
    for (const auto& entry : entries) {
        // pip leaves "~orch" behind when it is interrupted.
        const bool is_record = entry.name.ends_with(".dist-info") || entry.name.ends_with(".egg-info");
        if (is_record && !entry.name.starts_with('~')) records.push_back(entry.path);
    }
    std::vector<Installed> found = mapped_in_parallel(records, read_installed);
    for (const auto& entry : entries) {
        if (!entry.name.ends_with("-info")) adopt_unrecorded(entry, found);
    }
    settle_shared_files(found);
    // Of two records of one package, the older is a leftover.
    std::ranges::stable_sort(found, [](const Installed& left, const Installed& right) {
        if (left.package.name != right.package.name) return left.package.name < right.package.name;
        return left.package.release() > right.package.release();
    });
    return found;
}

}  // namespace

std::vector<std::string> header_values(std::string_view text, std::string_view name) {
    std::vector<std::string> values;
    for (const auto line : split_lines(text)) {
        if (line.empty()) break;
        if (before(line, ":") == name) values.emplace_back(trim(after(line, ":")));
    }
    return values;
}

void read_packages(PythonEnvironment& environment) {
    std::set<std::string> names;
    environment.packages_complete = true;
    for (const auto& site : environment.site_folders) {
        const auto entries = list_folder(site);
        if (!entries) {
            environment.packages_complete = false;
            continue;
        }
        for (auto& installed : read_site_folder(*entries)) {
            if (!names.insert(installed.package.name).second) continue;
            for (const auto& [path, size] : installed.native_sizes) installed.package.native_files.push_back(path);
            environment.packages.push_back(std::move(installed.package));
        }
    }
    read_build_records(environment);
}

}  // namespace cudafit::sources
