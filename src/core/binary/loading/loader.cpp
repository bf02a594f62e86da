#include "core/binary/loading/loader.hpp"

#include <functional>

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/libraries.hpp"

namespace cudafit::binary {
namespace {

constexpr std::size_t most_loaded_files = 4096;
constexpr std::size_t most_lacking_names = 3;

bool is_api_set(const std::string& name) {
    const std::string key = lower(name);
    return key.starts_with("api-ms-win-") || key.starts_with("ext-ms-");
}

// glibc's own are compared as numbers, which also works for another machine.
bool is_glibc_version(const std::string& version) { return version.starts_with("GLIBC_"); }

Library* listed_as(std::vector<Library>& libraries, const std::string& key) {
    return find_first(libraries, [&](const Library& library) { return index_key(library.name) == key; });
}

}  // namespace

Damage damage_as_library(BinaryCache& cache, const std::string& path) {
    const Module* module = cache.module(path);
    if (module == nullptr) return {};
    if (module->format != Binary::Format::unknown) return module->damage;
    const auto source = cache.open(path);
    const std::uint64_t size = source ? (*source)->size() : 0;
    return {size < 4 ? Damage::Kind::cut : Damage::Kind::headers, size, size < 4 ? 64U : 0U};
}

std::string index_key(const std::string& name) {
    std::string key = lower(name);
    return key.ends_with(".dll") || key.ends_with(".pyd") ? key : name;
}

std::vector<Library> Loader::start(const std::string& path) {
    const Module* module = cache_->module(path);
    if (module == nullptr || module->format == Binary::Format::unknown) return {};
    // Only for the program are links resolved before $ORIGIN is taken.
    const std::string real = cache_->is_in_wheel(path) ? path : cache_->tree().real_path(path);
    const std::size_t first = add(path, *module, nobody, Library::Need::at_start);
    loaded_[first].requester.origin = parent_path(real);
    has_program_ = true;
    habits.dlls.program_folder = parent_path(real);
    std::vector<Library> libraries;
    if (module->format == Binary::Format::elf && !context_->windows) preload_from_variable(libraries);
    load_dependencies(first, libraries);
    return libraries;
}

std::vector<Library> Loader::load(const std::string& path, Library::Need need) {
    const Module* module = cache_->module(path);
    if (module == nullptr || std::ranges::find(loaded_, path, &Loaded::path) != loaded_.end()) return {};
    habits.dlls.first_folder = parent_path(path);
    const std::size_t first = add(path, *module, has_program_ ? 0 : nobody, need);
    if (module->format == Binary::Format::pe) by_name_.emplace(index_key(file_name(path)), Library{.path = path});
    std::vector<Library> libraries;
    load_dependencies(first, libraries);
    return libraries;
}

std::vector<Library> Loader::open(const std::vector<std::string>& names, const std::vector<std::string>& openers,
                                  Library::Need need) {
    const std::vector<std::size_t> asking = indexes_of(openers);
    if (asking.empty() || names.empty()) return {};
    std::pair<Library, std::size_t> choice{{}, asking.front()};
    for (const std::string& name : names) {
        if (!choice.first.path.empty()) break;
        if (by_name_.contains(index_key(name))) return {};
        // Which of them calls dlopen is not known, but it is the one whose RUNPATH was set up for that.
        for (const std::size_t index : asking) {
            Library library = search(name, index);
            const bool better =
                !library.path.empty() && (choice.first.path.empty() || library.route < choice.first.route);
            if (better || choice.first.name.empty()) choice = {std::move(library), index};
        }
    }
    choice.first.need = need;
    return admit_with_dependencies(std::move(choice.first), choice.second);
}

std::vector<Library> Loader::open_picked(const std::string& name, const std::string& path, const std::string& opener,
                                         Library::Need need) {
    const std::vector<std::size_t> asking = indexes_of({opener});
    if (asking.empty() || by_name_.contains(index_key(name))) return {};
    Library library{.name = name, .need = need};
    if (suits(path, asking.front()))
        library = {.name = name, .path = path, .need = need, .route = Library::Route::package};
    return admit_with_dependencies(std::move(library), asking.front());
}

bool Loader::finds(const std::string& name, const std::vector<std::string>& openers) const {
    const auto has_it = [&](std::size_t asking) { return !search(name, asking).path.empty(); };
    return !path_of(name).empty() || std::ranges::any_of(indexes_of(openers), has_it);
}

std::vector<std::string> Loader::asked_in_vain(const std::string& path) const {
    const auto is_absent = [](const auto& named) {
        const Library& library = named.second;
        return library.damage || (library.path.empty() && library.need == Library::Need::at_start);
    };
    const auto is_pythons = [](const std::string& name) { return name.starts_with("Py") || name.starts_with("_Py"); };
    for (const Loaded& user : loaded_) {
        for (const Dependency& dependency : user.requester.module->dependencies) {
            if (dependency.delayed || path_of(dependency.name) != path) continue;
            std::vector<std::string> lacking = cache_->unmet_imports(user.path, dependency, path);
            // Symbols that name no library may be those of one that is not there.
            if (lacking.empty() && dependency.version_indexes.empty() && std::ranges::none_of(by_name_, is_absent))
                lacking = unresolved(filtered(cache_->plain_imports(user.path), std::not_fn(is_pythons)));
            if (!lacking.empty()) return lacking;
        }
    }
    return {};
}

std::vector<std::size_t> Loader::indexes_of(const std::vector<std::string>& paths) const {
    std::vector<std::size_t> indexes;
    for (const std::string& path : paths) {
        const auto found = std::ranges::find(loaded_, path, &Loaded::path);
        if (found != loaded_.end()) indexes.push_back(static_cast<std::size_t>(found - loaded_.begin()));
    }
    return indexes;
}

std::vector<Library> Loader::admit_with_dependencies(Library library, std::size_t asking) {
    std::vector<Library> libraries;
    const std::size_t first = loaded_.size();
    admit(std::move(library), asking, libraries);
    load_dependencies(first, libraries);
    return libraries;
}

std::string Loader::path_of(const std::string& name) const {
    const auto found = by_name_.find(index_key(name));
    return found == by_name_.end() ? "" : found->second.path;
}

std::vector<std::string> Loader::loaded_paths() const { return mapped(loaded_, &Loaded::path); }

std::size_t Loader::add(const std::string& path, const Module& module, std::size_t loaded_by, Library::Need need) {
    loaded_.push_back({path, {parent_path(path), &module}, loaded_by, need});
    if (!module.soname.empty()) by_name_.emplace(module.soname, Library{.name = module.soname, .path = path});
    return loaded_.size() - 1;
}

void Loader::preload_from_variable(std::vector<Library>& libraries) {
    const std::string list = value_of(context_->variables, "LD_PRELOAD").value_or("");
    for (const std::string& entry : split_words(replace_all(list, ":", " "))) {
        Library library = search(entry, 0);
        if (library.path.empty()) continue;  // glibc only warns
        const std::string& soname = cache_->module(library.path)->soname;
        library.name = soname.empty() ? file_name(entry) : soname;
        library.route = Library::Route::variable;
        library.variable = "LD_PRELOAD";
        library.entry = entry;
        admit(std::move(library), 0, libraries);
    }
}

// Breadth first, as glibc goes: the first file to ask for a name decides which copy all get.
void Loader::load_dependencies(std::size_t first, std::vector<Library>& libraries) {
    for (std::size_t index = first; index < loaded_.size() && index < most_loaded_files; ++index) {
        for (const Dependency& dependency : loaded_[index].requester.module->dependencies) {
            if (!is_api_set(dependency.name)) load_dependency(index, dependency, libraries);
        }
    }
    for (std::size_t index = first; index < loaded_.size() && index < most_loaded_files; ++index) {
        for (const Dependency& dependency : loaded_[index].requester.module->dependencies) {
            if (!is_api_set(dependency.name) && !dependency.delayed) link_dependency(index, dependency, libraries);
        }
    }
}

void Loader::load_dependency(std::size_t asking, const Dependency& dependency, std::vector<Library>& libraries) {
    const std::string key = index_key(dependency.name);
    const Library::Need need = dependency.delayed ? Library::Need::optional : loaded_[asking].need;
    if (!by_name_.contains(key)) {
        Library library = search(dependency.name, asking);
        library.need = need;
        admit(std::move(library), asking, libraries);
    }
    Library* listed = listed_as(libraries, key);
    if (listed != nullptr) listed->need = std::min(listed->need, need);
}

void Loader::link_dependency(std::size_t asking, const Dependency& dependency, std::vector<Library>& libraries) const {
    const std::string key = index_key(dependency.name);
    const Library& known = by_name_.at(key);
    if (known.path.empty() || known.damage) return;
    std::vector<std::string> lacking = lacking_in(known.path, asking, dependency);
    if (lacking.empty()) return;
    Library* listed = listed_as(libraries, key);
    if (listed == nullptr) listed = &libraries.emplace_back(known);
    if (!listed->lacking.empty()) return;
    listed->name = dependency.name;
    listed->need = loaded_[asking].need;
    listed->needed_by = loaded_[asking].path;
    listed->lacking = std::move(lacking);
    const auto would_do = [&](const std::string& path) { return lacking_in(path, asking, dependency).empty(); };
    listed->other_copy = search(dependency.name, asking, would_do).path;
    const std::string elsewhere = listed->other_copy.empty() ? copy_elsewhere(dependency.name, asking) : "";
    if (!elsewhere.empty() && would_do(elsewhere)) listed->other_copy = elsewhere;
}

void Loader::admit(Library library, std::size_t asking, std::vector<Library>& libraries) {
    library.needed_by = loaded_[asking].path;
    if (library.path.empty()) {
        library.other_copy = copy_elsewhere(library.name, asking);
    } else {
        const Module& module = *cache_->module(library.path);
        library.damage = damage_as_library(*cache_, library.path);
        library.glibc = module.glibc;
        if (library.route == Library::Route::variable) {
            const std::string real = cache_->tree().real_path(library.path);
            const auto differs = [&](const std::string& path) { return cache_->tree().real_path(path) != real; };
            library.other_copy = search(library.name, asking, differs).path;
        }
    }
    by_name_.emplace(index_key(library.name), library);
    // Windows' and the driver's DLLs are taken on trust: they refer to much that only some editions have.
    const bool trusted = context_->windows && library.route == Library::Route::system &&
                         (catalog::component_of(library.name) == nullptr ||
                          catalog::is_of_kind(library.name, catalog::Component::Kind::windows) ||
                          catalog::is_of_kind(library.name, catalog::Component::Kind::driver));
    if (!library.path.empty() && !trusted) add(library.path, *cache_->module(library.path), asking, library.need);
    libraries.push_back(std::move(library));
}

std::vector<Place> Loader::places_for(const std::string& name, std::size_t asking) const {
    const Module& module = *loaded_[asking].requester.module;
    const auto place_of = [](const std::string& path, Library::Route route) {
        return Place{.folder = parent_path(path), .route = route, .file = file_name(path)};
    };
    if (contains(name, "/")) return {place_of(name, Library::Route::rpath)};

    std::vector<Requester> chain;
    for (std::size_t link = asking; link != nobody; link = loaded_[link].loaded_by)
        chain.push_back(loaded_[link].requester);
    std::vector<Place> places = module.format == Binary::Format::pe
                                    ? dll_search_order(*context_, habits.dlls, module.wide)
                                    : elf_search_order(*context_, chain, name);
    const auto insert_from = [&](const FileIndex& index, bool first) {
        const auto found = index.find(index_key(name));
        if (found == index.end()) return;
        const auto past_rpath =
            std::ranges::find_if(places, [](const Place& place) { return place.route != Library::Route::rpath; });
        places.insert(first ? past_rpath : places.end(), place_of(found->second, Library::Route::package));
    };
    insert_from(habits.preloaded, true);
    insert_from(habits.own, false);
    for (const std::string& folder : habits.folders) places.push_back({folder, Library::Route::package});
    if (habits.takes_nearby && habits.nearby != nullptr) insert_from(*habits.nearby, false);
    return places;
}

// Loaders pass over a file for another processor, but stop at one that is damaged.
bool Loader::suits(const std::string& path, std::size_t asking) const {
    const Module* module = path.empty() ? nullptr : cache_->module(path);
    if (module == nullptr) return false;
    return module->architecture.empty() || module->architecture == loaded_[asking].requester.module->architecture;
}

Library Loader::search(const std::string& name, std::size_t asking,
                       const std::function<bool(const std::string&)>& accept) const {
    const bool ignore_case = loaded_[asking].requester.module->format == Binary::Format::pe;
    for (const Place& place : places_for(name, asking)) {
        std::string path = cache_->find(place.folder, place.file.empty() ? name : place.file, ignore_case);
        if (!suits(path, asking) || (accept && !accept(path))) continue;
        return {.name = name,
                .path = std::move(path),
                .route = place.route,
                .variable = place.variable,
                .entry = place.entry};
    }
    return {.name = name};
}

std::string Loader::copy_elsewhere(const std::string& name, std::size_t asking) const {
    if (habits.nearby != nullptr) {
        const auto found = habits.nearby->find(index_key(name));
        if (found != habits.nearby->end() && suits(found->second, asking)) return found->second;
    }
    const bool dll = loaded_[asking].requester.module->format == Binary::Format::pe;
    std::vector<std::string> folders{loaded_[asking].requester.origin};
    if (dll && context_->windows) append(folders, mapped(path_places(*context_), &Place::folder));
    if (catalog::is_nvidia_library(name) && dll == context_->windows)
        append(folders, toolkit_library_folders(cache_->tree(), *context_, true));
    for (const std::string& folder : folders) {
        if (std::string path = cache_->find(folder, name, dll); suits(path, asking)) return path;
    }
    return {};
}

// NVIDIA keeps one symbol version for a whole major release, so for its libraries the symbols themselves are compared.
std::vector<std::string> Loader::lacking_in(const std::string& path, std::size_t asking,
                                            const Dependency& dependency) const {
    std::vector<std::string> lacking;
    const auto& defined = cache_->module(path)->defined_versions;
    for (const std::string& version : dependency.versions) {
        if (!defined.empty() && !is_among(version, defined) && !is_glibc_version(version)) lacking.push_back(version);
    }
    lacking.resize(std::min(lacking.size(), most_lacking_names));
    const catalog::Component* component = catalog::component_of(dependency.name);
    if (!lacking.empty() || component == nullptr || !component->is_nvidia()) return lacking;
    const std::string& importer = loaded_[asking].path;
    if (!dependency.version_indexes.empty() || loaded_[asking].requester.module->format == Binary::Format::pe)
        return cache_->unmet_imports(importer, dependency, path);

    // NCCL and a few others have no versions, so only their names tell which symbols are theirs.
    if (component->symbols.empty()) return {};
    lacking = filtered(cache_->plain_imports(importer),
                       [&](const std::string& name) { return catalog::matches_any(name, component->symbols); });
    const Exports* offered = lacking.empty() ? nullptr : cache_->exports(path);
    std::erase_if(lacking, [&](const std::string& name) { return offered == nullptr || offered->contains(name); });
    return unresolved(std::move(lacking));
}

std::vector<std::string> Loader::unresolved(std::vector<std::string> symbols) const {
    for (const Loaded& file : loaded_) {
        if (symbols.empty()) break;
        const Exports* offered = cache_->exports(file.path);
        if (offered == nullptr && !file.requester.module->program) return {};
        std::erase_if(symbols, [&](const std::string& name) { return offered != nullptr && offered->contains(name); });
    }
    symbols.resize(std::min(symbols.size(), most_lacking_names));
    return symbols;
}

Library find_library(const FileTree& tree, const LoaderContext& context, const std::string& name) {
    BinaryCache cache(tree);
    const Module plain{.architecture = context.architecture};
    Library library{.name = name};
    for (const Place& place :
         context.windows ? dll_search_order(context, {}, true) : elf_search_order(context, {{".", &plain}}, name)) {
        const std::string path = cache.find(place.folder, place.file.empty() ? name : place.file, context.windows);
        const Module* module = path.empty() ? nullptr : cache.module(path);
        if (module == nullptr || (!module->architecture.empty() && module->architecture != plain.architecture))
            continue;
        if (library.path.empty()) {
            library = {.name = name,
                       .path = path,
                       .route = place.route,
                       .variable = place.variable,
                       .entry = place.entry,
                       .damage = damage_as_library(cache, path),
                       .glibc = module->glibc};
        } else if (tree.real_path(path) != tree.real_path(library.path)) {
            library.other_copy = path;
            break;
        }
    }
    return library;
}

}  // namespace cudafit::binary
