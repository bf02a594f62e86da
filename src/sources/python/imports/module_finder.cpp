#include "sources/python/imports/module_finder.hpp"

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/python_modules.hpp"
#include "core/python/module_source.hpp"

namespace cudafit::sources {
namespace {

using PlaceKind = ModulePlace::Kind;

// The file that stands for `name` in a listing, in Python's order of preference.
ModulePlace file_among(const std::vector<FolderEntry>& entries, const std::string& name) {
    ModulePlace place;
    const std::string stem = name + ".";
    for (auto entry = std::ranges::lower_bound(entries, stem, {}, &FolderEntry::name);
         entry != entries.end() && entry->name.starts_with(stem); ++entry) {
        const std::string_view ending = std::string_view(entry->name).substr(name.size());
        if (entry->kind != FileKind::file) continue;
        if (ending.ends_with(".so") || ending.ends_with(".pyd")) place = {PlaceKind::extension, entry->path};
        if (place.kind == PlaceKind::absent && ending == ".py") place = {PlaceKind::source, entry->path};
        if (place.kind == PlaceKind::absent && ending == ".pyc") place.kind = PlaceKind::opaque;
    }
    return place;
}

}  // namespace

ModuleFinder::ModuleFinder(const PythonEnvironment& environment, std::vector<std::string> user_folders,
                           const GoneModules& gone)
    : environment_(environment), user_folders_(std::move(user_folders)), gone_(gone) {
    read_import_hooks();
    admit_standard_library();
    follow_startup_imports();
}

const std::vector<FolderEntry>* ModuleFinder::listing(const std::string& folder) {
    auto known = listings_.find(folder);
    if (known == listings_.end()) known = listings_.emplace(folder, list_folder(folder)).first;
    return known->second ? &*known->second : nullptr;
}

void ModuleFinder::read_startup_module(const std::string& site, const std::string& module) {
    const std::string code = read_file_or_empty(join_path(site, module + ".py"));
    append(started_, mapped(python::read_module_source(code).imports, &python::Import::module));
    if (contains(code, "meta_path") && !module.starts_with("__editable__")) hooks_ += replace_all(code, "'", "\"");
}

void ModuleFinder::read_import_hooks() {
    for (const std::string& site : environment_.site_folders) {
        if (listing(site) == nullptr) continue;
        for (const FolderEntry& entry : *listing(site)) {
            const std::string text = entry.name.ends_with(".pth") ? read_file_or_empty(entry.path) : "";
            for (const auto line : split_lines(text)) {
                if (line.starts_with("import "))
                    read_startup_module(site, std::string(trim(before(after(line, "import "), ";"))));
            }
        }
    }
}

void ModuleFinder::admit_standard_library() {
    const auto is_standard = [&](const FolderEntry& entry) {
        return catalog::is_standard_module(before(entry.name, "."), environment_.version);
    };
    const bool may_be_shadowed = std::ranges::any_of(user_folders_, [&](const std::string& folder) {
        return listing(folder) != nullptr && std::ranges::any_of(*listing(folder), is_standard);
    });
    if (!may_be_shadowed || !environment_.version) return;
    const std::string library = "lib/python" + environment_.version->first(2).text() + "/os.py";
    const std::string& home = environment_.base_prefix.empty() ? environment_.prefix : environment_.base_prefix;
    if (const std::string os = first_file(home, {library, "Lib/os.py"}); !os.empty())
        standard_folders_ = {parent_path(os)};
}

void ModuleFinder::follow_startup_imports() {
    for (std::size_t next = 0; next < started_.size() && !standard_folders_.empty(); ++next) {
        std::vector<std::string> folders = standard_folders_;
        for (const std::string& part : split(std::string(started_[next]), '.')) {
            const ModulePlace place = search(folders, part);
            folders = place.folders;
            if (place.kind != PlaceKind::source) break;
            for (const python::Import& statement : python::read_module_source(read_file_or_empty(place.file)).imports) {
                if (statement.level == 0) add_once(started_, statement.module);
            }
        }
    }
}

ModulePlace ModuleFinder::search(const std::vector<std::string>& folders, const std::string& name) {
    ModulePlace portions;
    for (const std::string& folder : folders) {
        const auto* entries = listing(folder);
        if (entries == nullptr) {
            if (kind_of(folder) != FileKind::missing) return {PlaceKind::opaque};
            continue;
        }
        const auto inner = std::ranges::lower_bound(*entries, name, {}, &FolderEntry::name);
        if (inner != entries->end() && inner->name == name && inner->kind == FileKind::folder) {
            if (listing(inner->path) == nullptr) return {PlaceKind::opaque};
            ModulePlace package = file_among(*listing(inner->path), "__init__");
            package.folders = {inner->path};
            if (package.kind != PlaceKind::absent) return package;
            portions.kind = PlaceKind::portions;
            portions.folders.push_back(inner->path);
        }
        if (ModulePlace module = file_among(*entries, name); module.kind != PlaceKind::absent) return module;
    }
    return portions;
}

ModulePlace ModuleFinder::find_top_level(const std::string& name) {
    if (catalog::is_loaded_at_start(name) || name.starts_with("__"))
        return {.kind = PlaceKind::opaque, .standard = true};
    const bool standard = catalog::is_standard_module(name, environment_.version);
    // The current folder comes onto the path only after the .pth files have run.
    const auto counts = [&](const std::string& folder) { return !same_path(folder, current_folder()); };
    const auto is_within = [&](const std::string& started) { return before(started, ".") == name; };
    ModulePlace own =
        search(std::ranges::any_of(started_, is_within) ? filtered(user_folders_, counts) : user_folders_, name);
    own.users_own = true;
    own.standard = standard;
    if (!own.file.empty()) return own;
    if (standard) {
        ModulePlace place = search(standard_folders_, name);
        if (place.kind != PlaceKind::source) place = {PlaceKind::opaque};
        place.standard = true;
        return place;
    }
    ModulePlace place = search(environment_.site_folders, name);
    if (!place.file.empty()) return place;
    for (const Package& package : environment_.packages) {
        const auto mapped_to = package.module_paths.find(name);
        if (mapped_to != package.module_paths.end())
            return search({parent_path(mapped_to->second)}, std::string(before(file_name(mapped_to->second), ".")));
        if (package.editable && package.module_paths.empty() && catalog::may_provide(package.name, name))
            return {PlaceKind::opaque};
    }
    // setuptools serves it through a hook.
    const bool served = name == "distutils" && environment_.find("setuptools") != nullptr;
    if (place.kind == PlaceKind::absent && served) place.kind = PlaceKind::opaque;
    return place;
}

// A hook may serve a module from the same path below its own package, as numba-cuda does with numba.cuda.
ModulePlace ModuleFinder::find_served(const std::string& dotted_name) {
    for (const Package& package : environment_.packages) {
        if (!is_among(dotted_name, catalog::importing_of(package).entries)) continue;
        const std::string top = replace_all(package.name, "-", "_");
        const std::string path = join_path(package.folder, top + "/" + replace_all(dotted_name, ".", "/"));
        ModulePlace place = search({parent_path(path)}, file_name(path));
        place.kept_in = top;
        if (place.kind == PlaceKind::source) return place;
    }
    return {PlaceKind::opaque};
}

const ModulePlace& ModuleFinder::find(const std::string& dotted_name) {
    if (const auto known = places_.find(dotted_name); known != places_.end()) return known->second;
    const std::size_t dot = dotted_name.rfind('.');
    ModulePlace place{PlaceKind::opaque};
    if (dot == std::string::npos) {
        place = find_top_level(dotted_name);
    } else if (contains(hooks_, '"' + dotted_name + '"')) {
        place = find_served(dotted_name);
    } else {
        const ModulePlace& parent = find(dotted_name.substr(0, dot));
        if (parent.kind != PlaceKind::opaque && !parent.folders.empty())
            place = search(parent.folders, dotted_name.substr(dot + 1));
        if (parent.kind == PlaceKind::absent) place.kind = PlaceKind::absent;
        place.users_own = parent.users_own;
        place.standard = parent.standard;
        place.kept_in = parent.kept_in;
    }
    return places_.emplace(dotted_name, std::move(place)).first->second;
}

}  // namespace cudafit::sources
