#include <set>

#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/binary/describe.hpp"
#include "sources/python/imports/records.hpp"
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

// "six" of six.py, and "_C" of _C.cpython-312-x86_64-linux-gnu.so; empty for an entry that is no module.
std::string module_named_by(std::string_view entry) {
    const bool is_code =
        !contains(entry, ".") || entry.ends_with(".py") || entry.ends_with(".so") || entry.ends_with(".pyd");
    const std::string_view name = before(entry, ".");
    return is_code && !name.starts_with("__") && !contains(name, "-") ? std::string(name) : "";
}

void read_record(Installed& installed) {
    Package& package = installed.package;
    const std::string record = read_record_text(package);
    std::vector<std::string> loose_files;
    for (const RecordedFile& file : recorded_files(record)) {
        const auto top = file.path.substr(0, file.path.find_first_of("/\\"));
        if (!installed.recorded_tops.contains(top)) installed.recorded_tops.emplace(top);
        if (top == file.path) loose_files.push_back(join_path(package.folder, top));
        if (binary::is_named_like_library(file.path))
            installed.native_sizes[normal_path(join_path(package.folder, file.path))] = parse_integer(file.size);
    }
    for (const std::string& top : installed.recorded_tops) {
        if (std::string module = module_named_by(top); !module.empty()) add_once(package.modules, std::move(module));
    }
    if (package.editable) locate_editable(package, loose_files);
}

// Only its head, since the whole README may follow.
std::string read_metadata(const std::string& folder) {
    const auto file = InputFile::open(is_folder(folder) ? first_file(folder, {"METADATA", "PKG-INFO"}) : folder);
    return file ? file->read(0, std::min<std::uint64_t>(file->size(), 1 << 18)) : "";
}

void read_name_and_requirements(Package& package) {
    const std::string metadata = read_metadata(package.source);
    for (const auto& value : header_values(metadata, "Name")) package.name = normal_package_name(value);
    for (auto& value : header_values(metadata, "Version")) package.version = std::move(value);
    package.requirements = header_values(metadata, "Requires-Dist");
}

// PEP 610. An address may hold a password, and snapshots get shared.
void read_origin(Package& package) {
    const std::string direct = read_file_or_empty(join_path(package.source, "direct_url.json"));
    if (direct.empty() || package.installer == "conda") return;
    const std::string address(before(literal_of(direct, "url"), "?"));
    const std::string_view host = before(after(address, "://"), "/");
    package.origin = contains(host, "@") ? replace_all(address, host, after(host, "@")) : address;
    package.editable = literal_of(direct, "editable") == "true";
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
    read_name_and_requirements(package);
    package.wheel_tags = header_values(read_file_or_empty(join_path(metadata_path, "WHEEL")), "Tag");
    package.installer = trim(read_file_or_empty(join_path(metadata_path, "INSTALLER")));
    read_origin(package);
    read_record(installed);
    if (installed.native_sizes.empty())
        installed.declared_tops = split_words(read_file_or_empty(join_path(metadata_path, "top_level.txt")));
    if (package.modules.empty()) package.modules = installed.declared_tops;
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

void adopt_editable_files(Installed& installed) {
    std::vector<std::string> files;
    int budget = 50000;
    for (const auto& [module, path] : installed.package.module_paths) {
        if (!contains(module, ".")) collect_native_files({file_name(path), path, kind_of(path)}, files, budget);
    }
    for (const auto& file : files) installed.native_sizes.try_emplace(file);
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
        const bool is_record = entry.name.ends_with(".dist-info") || entry.name.ends_with(".egg-info");
        if (is_record && !entry.name.starts_with('~')) records.push_back(entry.path);
    }
    std::vector<Installed> found = mapped_in_parallel(records, read_installed);
    for (const auto& entry : entries) {
        if (!entry.name.ends_with("-info")) adopt_unrecorded(entry, found);
    }
    std::ranges::for_each(found, adopt_editable_files);
    settle_shared_files(found);
    // Of two records of one package, the older is a leftover.
    std::ranges::stable_sort(found, [](const Installed& left, const Installed& right) {
        if (left.package.name != right.package.name) return left.package.name < right.package.name;
        return left.package.release() > right.package.release();
    });
    return found;
}

void note_strays(PythonEnvironment& environment, const std::vector<FolderEntry>& entries,
                 const std::vector<Installed>& found) {
    for (const FolderEntry& entry : entries) {
        if (entry.name.starts_with('~')) {
            Package package{.source = entry.path};
            if (entry.name.ends_with(".dist-info")) read_name_and_requirements(package);
            environment.leftovers.push_back({entry.path, package.name, package.version});
            continue;
        }
        const std::string module = module_named_by(entry.name);
        const auto has_it = [&](const Installed& installed) { return is_among(module, installed.package.modules); };
        if (module.empty() || std::ranges::any_of(found, has_it)) continue;
        if (entry.kind == FileKind::file || is_file(join_path(entry.path, "__init__.py")))
            add_once(environment.unrecorded, normal_package_name(module));
    }
}

// `later` comes second on the import path, or is the older record in one folder.
void note_second_copy(Package& first, const Package& later, const std::string& prefix) {
    if (later.version.empty() || later.version == first.version) return;
    if (later.folder == first.folder && later.source.ends_with(".dist-info") && first.source.ends_with(".dist-info"))
        first.damage.stale_record = later.source;
    if (!first.editable && !is_inside(first.folder, prefix) && is_inside(later.folder, prefix))
        first.hidden_version = later.version;
}

}  // namespace

std::vector<std::string> header_values(std::string_view text, std::string_view name) {
    std::vector<std::string> values;
    for (std::string_view line; !(line = before(text, "\n")).empty() && line != "\r"; text = after(text, "\n")) {
        if (before(line, ":") == name) values.emplace_back(trim(after(line, ":")));
    }
    return values;
}

void read_packages(PythonEnvironment& environment) {
    for (const auto& site : environment.site_folders) {
        const auto entries = list_folder(site);
        if (!entries) {
            add_once(environment.unreadable_folders, site);
            continue;
        }
        std::vector<Installed> found = read_site_folder(*entries);
        note_strays(environment, *entries, found);
        for (Installed& installed : found) {
            for (const auto& [path, size] : installed.native_sizes) installed.package.native_files.push_back(path);
            if (Package* first = environment.find(installed.package.name)) {
                note_second_copy(*first, installed.package, environment.prefix);
            } else {
                environment.packages.push_back(std::move(installed.package));
            }
        }
    }
    environment.packages_complete = environment.unreadable_folders.empty();
    read_build_records(environment);
}

}  // namespace cudafit::sources
