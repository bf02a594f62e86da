#include "sources/python/environment_files.hpp"

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/binary/describe.hpp"
#include "core/binary/nvidia_files.hpp"
#include "core/catalog/cudnn.hpp"
#include "sources/toolkits/layout.hpp"
#include "system/files.hpp"
#include "system/parallel.hpp"

namespace cudafit::sources {
namespace {

// libcudnn.so.9.10.2 first tries libcudnn_graph.so.9.10.2, which another cuDNN does not have.
std::string cudnn_part_spelling(const std::string& part, const std::string& cudnn, const binary::Loader& loader) {
    const auto version = version_in_file_name(cudnn);
    if (!version || version->size() < 3 || version->major() < 9) return part;
    const std::string exact = std::string(before(part, ".so.")) + ".so." + version->first(3).text();
    return loader.finds(exact, {cudnn}) ? exact : part;
}

std::map<std::string, std::uint64_t> native_sizes_in_record(const Package& package) {
    // conda changes its binaries after RECORD is written.
    if (package.installer == "conda") return {};
    const std::string record = read_file_or_empty(join_path(package.source, "RECORD"));
    const std::string site = real_path(package.folder);
    std::map<std::string, std::uint64_t> sizes;
    for (const std::string_view line : split_lines(record)) {
        if (!binary::is_named_like_library(before(line, ","))) continue;
        if (const auto size = parse_integer(line.substr(line.rfind(',') + 1)))
            sizes.emplace(normal_path(join_path(site, before(line, ","))), static_cast<std::uint64_t>(*size));
    }
    return sizes;
}

}  // namespace

std::vector<std::string> native_paths(const Package& package) {
    const std::string real = package.folder.empty() || package.native_files.empty() ? "" : real_path(package.folder);
    return mapped(package.native_files, [&](const std::string& path) {
        const bool inside = !real.empty() && path.size() > package.folder.size() && is_inside(path, package.folder);
        return normal_path(inside ? real + path.substr(package.folder.size()) : path);
    });
}

EnvironmentFiles::EnvironmentFiles(const PythonEnvironment& environment, const Machine& machine)
    : environment_(environment), context_(loader_context_of(machine)), python_(cache_, context_) {
    index();
    start_python();
}

void EnvironmentFiles::read_ahead() {
    const auto paths = mapped(owners_, [](const auto& owned) { return owned.first; });
    const auto read = [&](std::size_t index) {
        const binary::Module* module = cache_.module(paths[index]);
        if (module != nullptr && module->fatbin.size > 0 && !binary::is_nvidia_file(paths[index]))
            cache_.code(paths[index]);
    };
    for_each_index(paths.size(), read, reading_threads);
}

void EnvironmentFiles::index() {
    for (const Package& package : environment_.packages) {
        for (const std::string& path : native_paths(package)) {
            owners_.emplace(path, &package);
            if (file_name(parent_path(path)) == "stubs") continue;
            // NVIDIA's own wheels come before copies that other packages bundle.
            const auto [known, added] = by_name_.emplace(binary::index_key(file_name(path)), path);
            if (!added && package.name.starts_with("nvidia-") && is_file(path)) known->second = path;
        }
    }
}

void EnvironmentFiles::start_python() {
    const PythonEnvironment& environment = environment_;
    // A venv's python.exe only launches the one that it was made from.
    const std::string& home = environment.base_prefix.empty() ? environment.prefix : environment.base_prefix;
    python_.habits.nearby = &by_name_;
    python_.habits.dlls.program_folder = home;
    python_.start(on_windows ? join_path(home, "python.exe") : environment.interpreter);
    python_.habits.dlls.uses_path = !environment.version || *environment.version < Version{3, 8};
    // conda's Python adds this folder itself.
    if (on_windows && is_folder(join_path(home, "conda-meta")))
        python_.habits.dlls.added.push_back(join_path(home, "Library/bin"));
}

void EnvironmentFiles::open_cudnn_parts(std::vector<Library>& libraries, binary::Loader& loader,
                                        std::optional<Library::Need> carried) {
    const Library* found = find_first(libraries, [](const Library& library) {
        const catalog::Component* component = catalog::component_of(library.name);
        return component != nullptr && component->name == "cudnn" && !library.path.empty() && !library.damage;
    });
    if (found == nullptr) return;
    const Library cudnn = *found;
    // Of a copy that auditwheel renamed, it is not known in general under which names it looks for them.
    const bool known = carried || on_windows || cudnn.name.starts_with("libcudnn.so");
    const std::vector<std::string> parts = known ? binary::cudnn_parts(cudnn.name) : std::vector<std::string>();
    const Library::Need need = std::max(cudnn.need, carried.value_or(Library::Need::for_gpu));

    // cuDNN opens them with a plain LoadLibrary, which does look on PATH.
    const binary::Habits habits = loader.habits;
    loader.habits.dlls.uses_path = true;
    loader.habits.dlls.first_folder = parent_path(cudnn.path);
    std::string deciding = cudnn.path;
    for (const std::string& part : parts) {
        // cuDNN does without the engines that it cannot load.
        const auto part_need = contains(part, "engines") ? std::max(need, Library::Need::for_feature) : need;
        // Another release's part is no stand-in.
        const std::string own = join_path(parent_path(cudnn.path), part);
        if (package_of(own) != nullptr && !is_file(own)) {
            libraries.push_back({.name = part, .needed_by = cudnn.path, .need = part_need});
            continue;
        }
        append(libraries, loader.open({cudnn_part_spelling(part, cudnn.path, loader)}, {cudnn.path}, part_need));
        if (&part == parts.data()) deciding = loader.path_of(part);
    }
    const binary::CudnnFile file = deciding.empty() ? binary::CudnnFile{} : binary::read_cudnn(cache_, deciding);
    if (on_windows && file.version) {
        const auto* build = catalog::cudnn_build(*file.version, Version{file.cuda_major.value_or(11), 8});
        if (build != nullptr && build->needs_zlibwapi == true)
            append(libraries, loader.open({"zlibwapi.dll"}, {cudnn.path}, need));
    }
    loader.habits = habits;

    // A part that was loaded by its full path is not listed, and the main library then stands for it.
    Library* listed = deciding.empty() ? nullptr : find_by(libraries, &Library::path, deciding);
    if (listed == nullptr) listed = find_by(libraries, &Library::path, cudnn.path);
    const auto in_wheel = by_name_.find(binary::index_key(listed->name));
    if (listed->other_copy.empty() && package_of(listed->path) == nullptr && in_wheel != by_name_.end() &&
        is_file(in_wheel->second))
        listed->other_copy = in_wheel->second;
    listed->cudnn = file.version;
    listed->cuda_major = file.cuda_major;
}

const Package* EnvironmentFiles::package_of(const std::string& path) const {
    const auto found = owners_.find(path);
    return found == owners_.end() ? nullptr : found->second;
}

std::string EnvironmentFiles::owner_of(const Library& library) const {
    if (const Package* package = package_of(library.path)) return package->name;
    const auto listed = by_name_.find(binary::index_key(library.name));
    return listed != by_name_.end() && !is_file(listed->second) ? package_of(listed->second)->name : "";
}

std::optional<bool> EnvironmentFiles::is_as_recorded(const std::string& path) {
    const Package* package = package_of(path);
    const binary::Module* module = cache_.module(path);
    if (package == nullptr || module == nullptr) return std::nullopt;
    const auto& sizes = recorded_sizes_.get(package->name, [&] { return native_sizes_in_record(*package); });
    const auto recorded = sizes.find(path);
    return recorded == sizes.end() ? std::nullopt : std::optional(recorded->second == module->size);
}

// People strip and patch libraries, so a changed size is only the reason to look closer.
Damage EnvironmentFiles::damage_of(const std::string& path) {
    const binary::Module* module = cache_.module(path);
    if (module == nullptr || module->damage) return module == nullptr ? Damage{} : module->damage;
    const bool unreadable = module->format == Binary::Format::unknown;
    // conda records no sizes, but ships no extension for another system.
    if (is_as_recorded(path).value_or(!unreadable || !binary::is_python_extension(file_name(path)))) return {};
    if (unreadable) return binary::damage_as_library(cache_, path);
    const std::string name = file_name(path);
    const std::string entry = "PyInit_" + std::string(before(name, "."));
    const auto is_entry = [&](std::string_view symbol) { return symbol == entry; };
    const auto source = cache_.open(path);
    const bool named_otherwise =
        !module->soname.empty() && lower(before(module->soname, ".")) != lower(before(name, "."));
    const auto is_any_entry = [](std::string_view symbol) { return symbol.starts_with("PyInit_"); };
    const bool is_module =
        binary::is_python_extension(name) || (source && binary::exports_any(**source, *module, is_any_entry));
    const bool is_other = is_module ? source && !binary::exports_any(**source, *module, is_entry) : named_otherwise;
    return {is_other ? Damage::Kind::other_file : Damage::Kind::none};
}

void EnvironmentFiles::note_replacement(Library& library, const binary::Loader& loader) {
    const binary::Module* module = library.path.empty() || library.damage ? nullptr : cache_.module(library.path);
    if (module == nullptr || module->format == Binary::Format::unknown) return;
    const catalog::Component* component = catalog::component_of(library.name);
    const bool is_nvidias = component != nullptr && component->is_nvidia();
    const auto as_recorded = is_as_recorded(library.path);
    if (!as_recorded) {
        const catalog::Component* really = catalog::component_of(module->soname);
        library.replaced = is_nvidias && really != nullptr && really != component &&
                           (library.need != Library::Need::at_start || !library.lacking.empty());
    }
    if (as_recorded.value_or(true)) return;
    if (!is_nvidias) library.damage = damage_of(library.path);

    if (library.lacking.empty()) library.lacking = loader.asked_in_vain(library.path);
    library.replaced = !library.lacking.empty();
    const auto source = cache_.open(library.path);
    if (library.replaced || !is_nvidias || !source) return;
    const auto is_its_own = [&](std::string_view name) { return catalog::matches_any(name, component->symbols); };
    library.replaced = (!module->soname.empty() && before(module->soname, ".so") != before(library.name, ".so")) ||
                       (!component->symbols.empty() && !binary::exports_any(**source, *module, is_its_own));
}

void EnvironmentFiles::complete(std::vector<Library>& libraries, binary::Loader& loader,
                                std::optional<Library::Need> carried_cudnn) {
    open_cudnn_parts(libraries, loader, carried_cudnn);
    for (Library& library : libraries) {
        library.owner = owner_of(library);
        note_replacement(library, loader);
    }
}

std::optional<Library> EnvironmentFiles::faulty_library(const std::string& extension) {
    // Another package may have loaded a file of that name before.
    binary::Loader loader = python_;
    loader.habits.takes_nearby = true;
    const std::string path = join_path(real_path(parent_path(extension)), file_name(extension));
    for (Library& library : loader.load(path, Library::Need::at_start)) {
        library.owner = owner_of(library);
        if (library.need != Library::Need::at_start || library.owner.empty()) continue;
        note_replacement(library, loader);
        if (library.path.empty() || (library.damage && !library.damage.loads) ||
            (library.replaced && !library.lacking.empty()))
            return std::move(library);
    }
    return std::nullopt;
}

}  // namespace cudafit::sources
