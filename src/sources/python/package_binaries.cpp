#include "sources/python/python.hpp"

#include <functional>

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/binary/describe.hpp"
#include "core/binary/extension_abi.hpp"
#include "core/compat/libraries.hpp"
#include "sources/python/environment_files.hpp"
#include "system/files.hpp"
#include "system/parallel.hpp"

namespace cudafit::sources {
namespace {

// A package that names this function has thought about where its DLLs are.
bool adds_dll_folders(const std::string& extension, const Package& package) {
    const std::string site = real_path(package.folder);
    for (std::string folder = parent_path(extension); folder != site && is_inside(folder, site);
         folder = parent_path(folder)) {
        if (contains(read_file_or_empty(join_path(folder, "__init__.py")), "add_dll_directory")) return true;
    }
    return false;
}

Binary scan_package_file(const std::string& path, const Package& package, const std::vector<std::string>& siblings,
                         const binary::Loader& process, EnvironmentFiles& files) {
    Binary binary = binary::describe(files.cache(), path);
    // Nothing is known of what its Python code loads first, so any copy in the environment may be the one.
    binary::Loader loader = process;
    loader.habits.takes_nearby = true;
    for (const std::string& sibling : siblings)
        loader.habits.own.emplace(binary::index_key(file_name(sibling)), sibling);
    if (on_windows && (binary.use != Binary::Use::extension || adds_dll_folders(path, package))) {
        loader.habits.dlls.uses_path = true;
        loader.habits.folders = binary::toolkit_library_folders(disk_tree(), files.context(), true);
    }
    binary.ignores_path = on_windows && !loader.habits.dlls.uses_path;
    binary.libraries = loader.load(path, Library::Need::at_start);
    files.complete(binary.libraries, loader);

    const auto unusable = [](const Library& library) {
        return library.damage || library.replaced ||
               (library.path.empty() && !catalog::is_of_kind(library.name, catalog::Component::Kind::driver));
    };
    if (binary::uses_torch(*files.cache().module(path)) && std::ranges::none_of(binary.libraries, unusable)) {
        std::vector<std::string> providers = loader.loaded_paths();
        append(providers, siblings);
        binary.missing_symbols = binary::missing_torch_symbols(files.cache(), path, providers);
        binary.missing_symbol_count = static_cast<int>(binary.missing_symbols.size());
        binary.missing_symbols.resize(std::min<std::size_t>(binary.missing_symbols.size(), 3));
    }
    return binary;
}

bool lacks_nvidia_library(const Binary& binary) {
    return std::ranges::any_of(binary.libraries, [](const Library& library) {
        return library.path.empty() && catalog::is_nvidia_library(library.name);
    });
}

// Where one of a library's variants suits, those that do not cannot be in use.
template <class Predicate>
void set_aside_variants_unless(std::vector<Binary>& binaries, Predicate suits) {
    for (Binary& binary : binaries) {
        const auto replaces_it = [&](const Binary& other) { return suits(other) && are_variants(binary, other); };
        if (!suits(binary) && std::ranges::any_of(binaries, replaces_it)) binary.role = Binary::Role::plugin;
    }
    std::ranges::stable_sort(binaries, {}, &Binary::role);
}

// Of builds named after their CUDA, as libquant_cuda128.so is, a package takes the one of torch's CUDA.
void prefer_variant_of_torch(std::vector<Binary>& binaries, const Version& torch_cuda) {
    const std::string name = "cuda" + replace_all(torch_cuda.first(2).text(), ".", "");
    set_aside_variants_unless(binaries, [&](const Binary& binary) {
        return binary.role == Binary::Role::own && contains(file_name(binary.path), name);
    });
}

// The files that `import` loads are looked at; torch keeps its NumPy code in a library behind them.
void note_numpy_abi(Package& package, EnvironmentFiles& files) {
    for (const Binary& binary : package.binaries) {
        if (binary.use != Binary::Use::on_import && binary.use != Binary::Use::extension) continue;
        std::vector<std::string> paths{binary.path};
        for (const Library& library : binary.libraries) {
            if (contains(library.name, "torch_python") && package.name == "torch") paths.push_back(library.path);
        }
        const auto is_old = [&](const std::string& path) { return binary::needs_numpy_1(files.cache(), path); };
        if (binary.role != Binary::Role::bundled && std::ranges::any_of(paths, is_old)) package.numpy_abi = 1;
    }
}

// torch's process, if all of it loads: its extensions are imported after it.
using TorchProcess = std::optional<binary::Loader>;

void scan_unknown_package(Package& package, EnvironmentFiles& files, const TorchProcess& torch, bool torch_fails) {
    const std::vector<std::string> paths = native_paths(package);
    const bool stands_without_torch = has_module_without_torch(paths, files.cache());
    std::size_t own_files = 0;
    for (const std::string& path : paths) {
        const binary::Module* module = files.cache().module(path);
        if (module == nullptr || module->damage || binary::is_nvidia_file(path) || is_test_material(path, package))
            continue;
        ++own_files;
        const bool for_torch = binary::uses_torch(*module);
        if (module->program || (!for_torch && !binary::uses_cuda(*module))) continue;
        if (for_torch && torch_fails) {
            package.binaries.push_back(binary::describe(files.cache(), path));
        } else {
            package.binaries.push_back(
                scan_package_file(path, package, paths, for_torch && torch ? *torch : files.python(), files));
            if (for_torch && !stands_without_torch) package.binaries.back().use = Binary::Use::extension;
        }
        if (for_torch) package.binaries.back().torch_abi = binary::torch_abi_of(files.cache(), path);
    }
    set_aside_variants_unless(package.binaries, std::not_fn(lacks_nvidia_library));
    // With no other native code, it has nothing to fall back on.
    if (own_files > package.binaries.size() || stands_without_torch) return;
    for (Binary& binary : package.binaries) binary.use = Binary::Use::extension;
}

// Only the variant in use is followed. Any other would meet the libraries of another torch.
void scan_variants(Package& package, const catalog::Variants& variants, EnvironmentFiles& files,
                   const TorchProcess& torch) {
    for (const std::string& path : native_paths(package)) {
        if (!file_name(path).starts_with(variants.file)) continue;
        if (files.cache().module(path) == nullptr) {
            const Library gone{.name = file_name(path), .owner = package.name};
            if (!variants.takes_nearest) package.binaries.push_back({.path = path, .libraries = {gone}});
            continue;
        }
        Binary& binary = package.binaries.emplace_back(binary::describe(files.cache(), path));
        if (binary.format == Binary::Format::unknown && files.is_as_recorded(path) == false)
            binary.damage = binary::damage_as_library(files.cache(), path);
    }
    const auto choice = compat::choose_variant(package, files.environment(), files.context().variables, on_windows);
    compat::follow_torch(package, choice);
    for (Binary& binary : package.binaries) {
        if (!torch || binary.role != Binary::Role::own || binary.format == Binary::Format::unknown) continue;
        binary::Loader loader = *torch;
        binary.libraries = loader.load(binary.path, Library::Need::at_start);
        files.complete(binary.libraries, loader);
    }
}

void add_damaged_files(Package& package, EnvironmentFiles& files) {
    for (const std::string& path : native_paths(package)) {
        const Damage damage = is_test_material(path, package) ? Damage{} : files.damage_of(path);
        // An overwritten library of NVIDIA's is told of by whoever loads it.
        const bool overwritten = damage.kind == Damage::Kind::other_file && !binary::is_nvidia_file(path);
        if (damage.kind != Damage::Kind::cut && !overwritten) continue;
        Binary* record = find_by(package.binaries, &Binary::path, path);
        if (record == nullptr) record = &package.binaries.emplace_back(binary::describe_headers(files.cache(), path));
        record->damage = damage;
        if (overwritten) *record = {path, record->format, record->architecture, record->role, record->use, damage};
    }
}

bool loads_whole(const Package& package) {
    const auto sound = [](const Library& library) {
        const bool excused = library.need != Library::Need::at_start ||
                             catalog::is_of_kind(library.name, catalog::Component::Kind::driver);
        return excused || (!library.path.empty() && !library.damage && (!library.replaced || library.lacking.empty()));
    };
    return !package.binaries.empty() && std::ranges::all_of(package.binaries, [&](const Binary& binary) {
        return !binary.damage && std::ranges::all_of(binary.libraries, sound);
    });
}

bool waits_for_torch(const Package& package) {
    return catalog::opening_of(package.name, package.release(), on_windows).imports_torch;
}

void scan_after_torch(Package& package, const catalog::Loading* loading, EnvironmentFiles& files,
                      const TorchProcess& torch, bool torch_fails) {
    if (loading != nullptr && waits_for_torch(package))
        scan_framework(package, *loading, files, torch ? &*torch : nullptr);
    if (loading == nullptr && package.overwritten_by.empty()) scan_unknown_package(package, files, torch, torch_fails);
}

}  // namespace

bool is_test_material(const std::string& path, const Package& package) {
    const std::string inside = replace_all(after(path, file_name(package.folder)), "\\", "/");
    return contains(inside, "/test/") || contains(inside, "/tests/") || contains(inside, "/testdata/");
}

bool has_module_without_torch(const std::vector<std::string>& paths, binary::BinaryCache& cache) {
    return std::ranges::any_of(paths, [&](const std::string& path) {
        const binary::Module* module = cache.module(path);
        return module != nullptr && binary::is_python_extension(file_name(path)) && !binary::uses_torch(*module);
    });
}

void note_what_binaries_tell(Package& package, const catalog::Loading* loading) {
    std::optional<Version> oldest;
    bool kernels = false;
    bool damaged = false;
    for (const Binary& binary : package.binaries) {
        damaged = damaged || binary.damage;
        if (binary.role > Binary::Role::main || !binary.code.has_kernels()) continue;
        kernels = true;
        if (binary.cuda && (!oldest || binary.cuda < oldest)) oldest = binary.cuda;
    }
    if (!package.cuda || (package.cuda->size() == 1 && oldest && oldest->starts_with(*package.cuda)))
        package.cuda = oldest;
    const bool known_to_lack = loading != nullptr && !loading->main.empty() && !package.binaries.empty() && !damaged;
    if (!package.gpu_build && (kernels || known_to_lack)) package.gpu_build = kernels;
}

void scan_packages(PythonEnvironment& environment, EnvironmentFiles& files) {
    files.read_ahead();
    const auto loadings = mapped(environment.packages, [](const Package& package) {
        const bool own_files = !package.folder.empty() && package.overwritten_by.empty();
        return own_files ? catalog::loading_of(package.name, package.release(), on_windows) : nullptr;
    });

    TorchProcess torch;
    const auto scan_known = [&](std::size_t index) {
        Package& package = environment.packages[index];
        if (loadings[index] == nullptr || waits_for_torch(package)) return;
        binary::Loader process = scan_framework(package, *loadings[index], files, nullptr);
        if (package.name != "torch") return;
        if (!package.cxx11_abi) package.cxx11_abi = binary::uses_cxx11_abi(files.cache(), process.path_of("libc10.so"));
        if (loads_whole(package)) torch = std::move(process);
    };
    for_each_index(loadings.size(), scan_known, reading_threads);

    const Package* installed_torch = environment.find("torch");
    // Where no entry into torch was found, an extension's own links to its libraries are followed.
    const bool torch_fails = installed_torch != nullptr && !torch &&
                             (!installed_torch->binaries.empty() || installed_torch->native_files.empty());
    const auto torch_cuda = installed_torch != nullptr ? installed_torch->cuda : std::nullopt;
    const Package* numpy = environment.find("numpy");
    const bool has_numpy_2 = numpy != nullptr && numpy->release() >= Version{2};
    const auto scan_rest = [&](std::size_t index) {
        Package& package = environment.packages[index];
        const catalog::Variants* variants = catalog::variants_of(package.name, package.release());
        if (variants != nullptr && package.overwritten_by.empty())
            return scan_variants(package, *variants, files, torch);
        scan_after_torch(package, loadings[index], files, torch, torch_fails);
        if (loadings[index] == nullptr && torch_cuda) prefer_variant_of_torch(package.binaries, *torch_cuda);
        add_damaged_files(package, files);
        note_what_binaries_tell(package, loadings[index]);
        if (has_numpy_2 && !package.numpy_abi) note_numpy_abi(package, files);
    };
    for_each_index(loadings.size(), scan_rest, reading_threads);
}

}  // namespace cudafit::sources
