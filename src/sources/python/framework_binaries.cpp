#include "sources/python/environment_files.hpp"

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/binary/describe.hpp"
#include "core/binary/nvidia_files.hpp"
#include "sources/python/python.hpp"
#include "sources/toolkits/layout.hpp"
#include "system/files.hpp"

namespace cudafit::sources {
namespace {

class FrameworkScan {
public:
    FrameworkScan(Package& package, const catalog::Loading& loading, EnvironmentFiles& files)
        : package_(package), loading_(loading), files_(files), loader_(files.python()), own_(native_paths(package)) {}

    binary::Loader run(const binary::Loader* torch) {
        if (files_.environment().find(opening_.yields_to) != nullptr) return std::move(loader_);
        note_what_it_is_for();
        adopt_habits();
        load_all(loading_.on_import, Binary::Use::on_import);
        // Past `import`, frameworks load with plain LoadLibrary.
        if (looks_in("path")) loader_.habits.dlls.uses_path = true;
        load_all(loading_.for_gpu, Binary::Use::for_gpu);
        if (!opens_from_python_) add_kernels();
        if (package_.gpu_build != false) open_components();
        if (torch != nullptr && opening_.imports_torch) take_from_torch(*torch);
        note_releases();
        add_support();
        return std::move(loader_);
    }

private:
    bool looks_in(std::string_view place) const { return is_among(place, loading_.looks_in); }

    void note_what_it_is_for() {
        // "cupy-cuda12x", "jax-cuda13-pjrt", "cupy-cuda102", "tensorrt-cu12-bindings".
        for (const std::string_view marker : {"-cuda", "-cu"}) {
            if (!package_.cuda) package_.cuda = cuda_of_digits(after(package_.name, marker));
        }
        if (package_.cudnn && package_.cudnn->size() >= 2) return;
        // JAX names its cuDNN in the part that goes with this one.
        const auto named = catalog::part_of(package_.name, package_.release());
        const Package* part = named ? files_.environment().find(named->name) : nullptr;
        const Package& asking = part != nullptr && part->version == package_.version ? *part : package_;
        const auto least = required_cudnn(asking.requirements).floor();
        if (least) package_.cudnn = least->first(std::min<std::size_t>(least->size(), 3));
    }

    std::optional<Library::Need> need_of_carried_cudnn() const {
        if (opening_.cudnn_for.empty()) return std::nullopt;
        const auto is_installed = [&](const std::string& name) { return files_.environment().find(name) != nullptr; };
        return std::ranges::any_of(opening_.cudnn_for, is_installed) ? Library::Need::for_gpu
                                                                     : Library::Need::for_feature;
    }

    void adopt_habits() {
        binary::Habits& habits = loader_.habits;
        habits.takes_nearby = looks_in("wheels");
        if (looks_in("own") && looks_in("path")) habits.dlls.uses_path = true;
        if (looks_in("toolkit"))
            habits.folders = binary::toolkit_library_folders(disk_tree(), files_.context(), on_windows);
        for (const std::string& path : own_) {
            if (looks_in("own")) habits.own.emplace(binary::index_key(file_name(path)), path);
        }
        for (const auto& [name, path] : files_.by_name()) {
            const catalog::Component* component = loading_.preloads.empty() ? nullptr : catalog::component_of(name);
            if (component == nullptr || !component->is_nvidia() || component->name.starts_with("cudnn-")) continue;
            const bool asked = is_among("*", loading_.preloads) || is_among(component->name, loading_.preloads);
            const bool in_wheel =
                contains(replace_all(path, "\\", "/"), "/nvidia/") || file_name(parent_path(path)) == "tensorrt_libs";
            if (asked && in_wheel) habits.preloaded.emplace(name, path);
        }
    }

    void load_all(const std::vector<std::string>& patterns, Binary::Use use) {
        const std::string major = package_.cuda ? std::to_string(package_.cuda->major()) : "";
        const auto need = use == Binary::Use::on_import ? Library::Need::at_start : Library::Need::for_gpu;
        for (const std::string& pattern : patterns) {
            if (pattern.starts_with("../") && !package_.binaries.empty()) continue;
            // From the disk, since conda's packages link files in that their RECORD does not list.
            for (const std::string& path : files_matching(package_.folder, replace_all(pattern, "{major}", major))) {
                if (path.ends_with(".py")) {
                    opens_from_python_ = true;
                    package_.binaries.push_back({.path = path, .use = use});
                    continue;
                }
                Binary binary = binary::describe_headers(files_.cache(), path);
                binary.damage = binary::damage_as_library(files_.cache(), path);
                if (!binary.damage) binary.damage = files_.damage_of(path);
                binary.use = use;
                binary.ignores_path = on_windows && !loader_.habits.dlls.uses_path;
                if (binary.damage.kind != Damage::Kind::other_file) binary.libraries = loader_.load(path, need);
                files_.complete(binary.libraries, loader_, need_of_carried_cudnn());
                package_.binaries.push_back(std::move(binary));
            }
        }
    }

    // Reads a file's GPU code into its record, which is added if the file is not one of those loaded by path.
    void add_code(const std::string& path, Binary::Role role) {
        Binary read = binary::describe(files_.cache(), path);
        if (!read.code.has_kernels() && read.damage.kind != Damage::Kind::gpu_code) return;
        read.role = role;
        Binary* record = find_by(package_.binaries, &Binary::path, path);
        if (record == nullptr) return package_.binaries.push_back(std::move(read));
        if (record->damage) read.damage = record->damage;
        read.use = record->use;
        read.ignores_path = record->ignores_path;
        read.libraries = std::move(record->libraries);
        *record = std::move(read);
    }

    void add_kernels() {
        std::vector<std::string_view> loaded;
        for (const std::string& path : loader_.loaded_paths()) {
            const std::string_view main = loading_.main_named(file_name(path));
            if (main.empty()) continue;
            loaded.push_back(main);
            add_code(path, Binary::Role::main);
        }
        for (const std::string& path : own_) {
            const std::string_view main = loading_.main_named(file_name(path));
            const bool optional_provider = contains(file_name(path), "_providers_") && main.empty();
            if (is_among(main, loaded) || optional_provider || binary::is_nvidia_file(path)) continue;
            add_code(path, main.empty() ? Binary::Role::own : Binary::Role::main);
        }
        for (const Binary& binary : package_.binaries) {
            const bool tells = binary.role == Binary::Role::main || (loading_.main.empty() && !opening_.opens.empty());
            if (tells && !package_.cuda) package_.cuda = binary.cuda;
        }
    }

    // For a build without kernels that tell: the CUDA of the file name that it would open.
    std::optional<Version> cuda_named_in(const std::vector<std::string>& paths) {
        const catalog::Component* first = catalog::component_named(opening_.opens.front().component);
        if (first == nullptr || !loading_.main.empty()) return std::nullopt;
        std::optional<Version> cuda;
        const auto names_one = [&](const std::string& text) {
            for (const catalog::Component::Number& number : first->numbers) {
                const std::string name = first->file_for(number.first_cuda, on_windows);
                if (contains(text, name)) cuda = std::max(cuda, catalog::cuda_of_library(name));
            }
            return cuda.has_value();
        };
        const auto tells = [&](const auto& path) { return binary::search_constants(files_.cache(), path, names_one); };
        return std::ranges::any_of(paths, tells) ? cuda : std::nullopt;
    }

    std::vector<std::string> names_of(const catalog::Component& component) const {
        if (!component.is_cudnn()) {
            const std::string name = component.file_for(*package_.cuda, on_windows);
            // Paddle also takes the link that only a toolkit has.
            if (!name.empty() && !on_windows && looks_in("toolkit") && looks_in("own"))
                return {name, component.linux_stem + ".so"};
            return name.empty() ? std::vector<std::string>() : std::vector{name};
        }
        return mapped(package_.cudnn ? std::vector{package_.cudnn->major()} : std::vector{9, 8, 7}, [](int major) {
            return on_windows ? "cudnn64_" + std::to_string(major) + ".dll" : "libcudnn.so." + std::to_string(major);
        });
    }

    // The name under which to tell that no place has it.
    std::string name_sought(const catalog::Component& component) const {
        std::string name = package_.cuda ? component.file_for(*package_.cuda, on_windows) : "";
        if (!name.empty()) return name;
        if (component.linux_stem.ends_with(".bc")) return component.linux_stem;
        return on_windows ? component.windows_pattern + ".dll" : component.linux_stem + ".so";
    }

    std::vector<Library> open_component(const catalog::Component& component, const std::vector<std::string>& openers,
                                        Library::Need need) {
        const std::vector<std::string> places = opening_.places_of(component.name, on_windows);
        if (places.empty())
            return package_.cuda ? loader_.open(names_of(component), openers, need) : std::vector<Library>();
        std::vector<std::string> asked;
        const std::string found = first_place_with_file(
            places, files_, [&](const std::string& name) { return loader_.finds(asked.emplace_back(name), openers); });
        const std::string name = found.empty() ? name_sought(component) : file_name(found);
        if (name == found) return loader_.open({name}, openers, need);
        if (name.ends_with(".bc"))
            return {{.name = name, .path = found, .needed_by = package_.binaries.front().path, .need = need}};
        std::vector<Library> opened = loader_.open_picked(name, found, openers.front(), need);
        // No variable leads to a copy under a name that it does not ask the loader for.
        if (!opened.empty() && !is_among(name, found.empty() ? asked : places)) opened.front().other_copy.clear();
        return opened;
    }

    void open_components() {
        const std::string site = real_path(package_.folder);
        const auto may_open = [&](const std::string& path) {
            return opens_from_python_ ? path == files_.environment().interpreter || file_name(path) == "python.exe"
                                      : is_inside(path, site) && !binary::is_nvidia_file(path);
        };
        const auto openers = filtered(loader_.loaded_paths(), may_open);
        Binary* entry =
            find_first(package_.binaries, [](const auto& own) { return own.use >= Binary::Use::on_import; });
        if (entry == nullptr || openers.empty() || opening_.opens.empty()) return;
        if (!package_.cuda && !opens_from_python_) package_.cuda = cuda_named_in(openers);
        for (const catalog::Opening::Opened& wanted : opening_.opens) {
            const catalog::Component* component = catalog::component_named(wanted.component);
            if (component == nullptr) continue;
            auto opened = open_component(*component, openers,
                                         wanted.for_feature ? Library::Need::for_feature : Library::Need::for_gpu);
            files_.complete(opened, loader_);
            if (opens_from_python_ && !opened.empty()) opened.front().needed_by = entry->path;
            append(entry->libraries, std::move(opened));
        }
    }

    // On Linux torch loads cuDNN's parts only once it uses them itself.
    void take_from_torch(const binary::Loader& torch) {
        for (Binary& binary : package_.binaries) {
            std::erase_if(binary.libraries, [&](const Library& library) {
                const catalog::Component* component = catalog::component_of(library.name);
                return component != nullptr && library.need != Library::Need::at_start &&
                       (on_windows || !component->is_cudnn()) && !torch.path_of(library.name).empty();
            });
        }
    }

    std::optional<Version> release_of(const Library& library, const catalog::Component& component) const {
        const Package* owner = files_.package_of(library.path);
        if (owner != nullptr && owner->name.starts_with("nvidia-") && owner->release()) return owner->release();
        if (component.is_compiler()) return binary::cuda_of_compiler(disk_tree(), library.path);
        const auto named = version_in_file_name(library.path);
        return named && named->size() >= 3 ? named : std::nullopt;
    }

    void note_releases() {
        for (Binary& binary : package_.binaries) {
            for (Library& library : binary.libraries) {
                const catalog::Component* component = catalog::component_of(library.name);
                if (component == nullptr || library.path.empty()) continue;
                const auto* wanted = find_by(opening_.opens, &catalog::Opening::Opened::component, component->name);
                if (wanted != nullptr && (wanted->least || component->is_compiler()))
                    library.release = release_of(library, *component);
            }
        }
    }

    void add_support() {
        for (const std::string& path : loader_.loaded_paths()) {
            if (catalog::is_of_kind(file_name(path), catalog::Component::Kind::essential))
                add_code(path, Binary::Role::support);
        }
    }

    Package& package_;
    const catalog::Loading& loading_;
    EnvironmentFiles& files_;
    binary::Loader loader_;
    std::vector<std::string> own_;
    const catalog::Opening& opening_ = catalog::opening_of(package_.name, package_.release(), on_windows);
    bool opens_from_python_ = false;
};

}  // namespace

binary::Loader scan_framework(Package& package, const catalog::Loading& loading, EnvironmentFiles& files,
                              const binary::Loader* torch) {
    return FrameworkScan(package, loading, files).run(torch);
}

}  // namespace cudafit::sources
