#include "sources/python/environment_files.hpp"

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/binary/describe.hpp"
#include "sources/python/python.hpp"
#include "system/files.hpp"

namespace cudafit::sources {
namespace {

// From the disk, since conda's packages link files in that their RECORD does not list.
std::vector<std::string> files_matching(const std::string& site, const std::string& pattern) {
    const std::string folder = real_path(join_path(site, parent_path(pattern)));
    const std::string name = file_name(pattern);
    const auto matches = [&](const std::string& path) { return catalog::matches_pattern(file_name(path), name); };
    return filtered(entries_of(folder, before(name, "*")), matches);
}

class FrameworkScan {
public:
    FrameworkScan(Package& package, const catalog::Loading& loading, EnvironmentFiles& files)
        : package_(package), loading_(loading), files_(files), loader_(files.python()), own_(native_paths(package)) {}

    binary::Loader run() {
        // "cupy-cuda12x", "jax-cuda13-pjrt", "cupy-cuda102".
        if (!package_.cuda) package_.cuda = cuda_of_digits(after(package_.name, "-cuda"));
        if (!package_.cudnn || package_.cudnn->size() < 2) {
            const auto least = required_cudnn(package_.requirements).floor();
            if (least) package_.cudnn = least->first(std::min<std::size_t>(least->size(), 3));
        }
        adopt_habits();
        load_all(loading_.on_import, Binary::Use::on_import);
        // Past `import`, frameworks load with plain LoadLibrary.
        if (looks_in("path")) loader_.habits.dlls.uses_path = true;
        load_all(loading_.for_gpu, Binary::Use::for_gpu);
        add_kernels();
        if (package_.cuda && package_.gpu_build != false && !package_.binaries.empty()) open_components();
        add_support();
        return std::move(loader_);
    }

private:
    bool looks_in(std::string_view place) const { return is_among(place, loading_.looks_in); }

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
            if (asked && contains(replace_all(path, "\\", "/"), "/nvidia/")) habits.preloaded.emplace(name, path);
        }
    }

    void load_all(const std::vector<std::string>& patterns, Binary::Use use) {
        const std::string major = package_.cuda ? std::to_string(package_.cuda->major()) : "";
        const auto need = use == Binary::Use::on_import ? Library::Need::at_start : Library::Need::for_gpu;
        for (const std::string& pattern : patterns) {
            if (pattern.starts_with("../") && !package_.binaries.empty()) continue;
            for (const std::string& path : files_matching(package_.folder, replace_all(pattern, "{major}", major))) {
                Binary binary = binary::describe_headers(files_.cache(), path);
                binary.damage = binary::damage_as_library(files_.cache(), path);
                binary.use = use;
                binary.ignores_path = on_windows && !loader_.habits.dlls.uses_path;
                binary.libraries = loader_.load(path, need);
                files_.complete(binary.libraries, loader_);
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
            if (binary.role == Binary::Role::main && !package_.cuda) package_.cuda = binary.cuda;
        }
    }

    std::vector<std::string> names_of(const catalog::Component& component) const {
        if (!component.is_cudnn()) {
            const std::string name = component.file_for(*package_.cuda, on_windows);
            // Paddle, for one, also takes the link that only a toolkit has.
            if (!name.empty() && !on_windows && looks_in("toolkit")) return {name, component.linux_stem + ".so"};
            return name.empty() ? std::vector<std::string>() : std::vector{name};
        }
        return mapped(package_.cudnn ? std::vector{package_.cudnn->major()} : std::vector{9, 8, 7}, [](int major) {
            return on_windows ? "cudnn64_" + std::to_string(major) + ".dll" : "libcudnn.so." + std::to_string(major);
        });
    }

    void open_components() {
        const std::string site = real_path(package_.folder);
        const auto may_open = [&](const auto& path) { return is_inside(path, site) && !binary::is_nvidia_file(path); };
        const auto openers = filtered(loader_.loaded_paths(), may_open);
        Binary* entry =
            find_first(package_.binaries, [](const auto& own) { return own.use >= Binary::Use::on_import; });
        if (entry == nullptr) return;
        for (const std::string& name : loading_.opens) {
            auto opened = loader_.open(names_of(*catalog::component_named(name)), openers, Library::Need::for_gpu);
            files_.complete(opened, loader_);
            append(entry->libraries, std::move(opened));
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
};

}  // namespace

binary::Loader scan_framework(Package& package, const catalog::Loading& loading, EnvironmentFiles& files) {
    return FrameworkScan(package, loading, files).run();
}

}  // namespace cudafit::sources
