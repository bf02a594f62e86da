#include "sources/python/incoming.hpp"

#include <array>

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/binary/describe.hpp"
#include "core/binary/extension_abi.hpp"
#include "core/catalog/builds.hpp"
#include "core/compat/libraries.hpp"
#include "core/compat/stack.hpp"
#include "core/python/wheel_name.hpp"
#include "sources/python/environment_files.hpp"
#include "sources/python/python.hpp"
#include "system/files.hpp"
#include "system/parallel.hpp"

namespace cudafit::sources {
namespace {

// Unpacking is bound by the processor, and takes memory for each member at hand.
constexpr std::size_t unpacking_threads = 4;

std::vector<binary::ZipMember> native_members(const std::string& wheel) {
    const auto archive = disk_tree().open(wheel);
    const auto members = archive ? binary::read_zip_members(**archive) : std::nullopt;
    if (!members) return {};
    return filtered(*members, [](const auto& member) { return binary::is_named_like_library(member.name); });
}

bool is_component(const std::string& path, std::string_view name) {
    const catalog::Component* component = catalog::component_of(file_name(path));
    return component != nullptr && component->name == name;
}

bool comes_with_every_linux(const std::string& library) {
    constexpr std::array stems{"libc", "libm", "libdl", "librt", "libutil", "libpthread", "libgcc_s"};
    return library.starts_with("ld-linux") || is_among(before(library, ".so"), stems);
}

// at::cuda as GCC and as Visual C++ spell it, and its part of the C interface.
bool belongs_in_torch_cuda(const std::string& symbol) {
    return symbol.starts_with("_ZN2at4cuda") || symbol.starts_with("_ZNK2at4cuda") ||
           contains(before(symbol, "@@"), "@cuda@at") ||
           (symbol.starts_with("aoti_torch_") && contains(symbol, "cuda"));
}

class IncomingReader {
public:
    IncomingReader(std::vector<Package>& incoming, const std::vector<Package>& staying, const System& system)
        : windows_(system.is_windows()), is_arm_(catalog::platform_of(system) == catalog::Platform::linux_aarch64) {
        for (Package& package : incoming) {
            package.native_files = package.folder.ends_with(".whl")
                                       ? cache_.mount(package.folder, native_members(package.folder))
                                       : native_paths(package);
            add_provider(package);
        }
        for (const Package& package : staying) add_provider(package);
    }

    // Those of its files that are worth unpacking.
    std::vector<std::string> files_to_read(const Package& package, const Variables& variables, bool wants_code) const {
        if (compat::is_nvidia_wheel(package.name)) return {};
        const catalog::Loading* loading = loading_for(package);
        if (loading != nullptr && !wants_code) return {};
        if (catalog::variants_of(package.name, package.release()) != nullptr) {
            Package variants = package;
            variants.binaries = mapped(package.native_files, [](const auto& path) { return Binary{.path = path}; });
            return compat::choose_variant(variants, with_torch_, variables, windows_).paths;
        }
        return filtered(package.native_files, [&](const std::string& path) {
            if (binary::is_nvidia_file(path) || is_test_material(path, package)) return false;
            return loading == nullptr || loading->main.empty() || !loading->main_named(file_name(path)).empty();
        });
    }

    // Each of these unpacks a file, so all are done side by side beforehand.
    void read_ahead(const std::vector<std::string>& paths) {
        const auto read = [&](std::size_t index) { cache_.code(paths[index]); };
        for_each_index(paths.size(), read, unpacking_threads);
    }

    void describe(Package& package, std::vector<std::string> paths) {
        std::erase_if(paths, [&](const std::string& path) { return !is_loadable(cache_.module(path)); });
        const catalog::Loading* loading = loading_for(package);
        const bool stands_without_torch = has_module_without_torch(paths, cache_);
        const auto used = filtered(paths, [&](const std::string& path) {
            return binary::uses_torch(*cache_.module(path)) || binary::uses_cuda(*cache_.module(path));
        });
        const auto describe_file = [&](const std::string& path) {
            Binary binary = binary::describe(cache_, path);
            if (loading != nullptr && !loading->main.empty()) binary.role = Binary::Role::main;
            if (loading != nullptr || !binary::uses_torch(*cache_.module(path))) return binary;
            if (!stands_without_torch) binary.use = Binary::Use::extension;
            binary.torch_abi = binary::torch_abi_of(cache_, path);
            binary.missing_symbols = missing_symbols(path, paths);
            binary.missing_symbol_count = static_cast<int>(binary.missing_symbols.size());
            return binary;
        };
        package.binaries = mapped_in_parallel(used, describe_file, unpacking_threads);
        note_what_binaries_tell(package, loading);
    }

private:
    void add_provider(const Package& package) {
        for (const std::string& path : package.native_files) by_name_.emplace(lower(file_name(path)), path);
        if (package.name != "torch") return;
        with_torch_.packages = {{.name = package.name, .version = package.version, .cuda = package.cuda}};
        torch_libraries_ = filtered(package.native_files, [](const std::string& path) {
            return catalog::is_of_kind(file_name(path), catalog::Component::Kind::torch);
        });
    }

    const catalog::Loading* loading_for(const Package& package) const {
        return catalog::loading_of(package.name, package.release(), windows_);
    }

    // Wheels also carry programs, and files for other systems.
    bool is_loadable(const binary::Module* module) const {
        return module != nullptr && !module->damage && !module->program &&
               module->format == (windows_ ? Binary::Format::pe : Binary::Format::elf) &&
               module->architecture == (is_arm_ ? "aarch64" : "x86_64");
    }

    // Other than torch's and NVIDIA's. Nothing if one is not at hand, since it might define any symbol.
    std::optional<std::vector<std::string>> libraries_linked_by(const std::string& extension) {
        std::vector<std::string> paths;
        for (const binary::Dependency& dependency : cache_.module(extension)->dependencies) {
            const catalog::Component* component = catalog::component_of(dependency.name);
            const auto found = by_name_.find(lower(dependency.name));
            if (component != nullptr) {
                if (component->kind == catalog::Component::Kind::torch && found == by_name_.end()) return std::nullopt;
            } else if (found != by_name_.end()) {
                paths.push_back(found->second);
            } else if (!windows_ && !comes_with_every_linux(dependency.name)) {
                return std::nullopt;
            }
        }
        return paths;
    }

    std::vector<std::string> missing_symbols(const std::string& extension, const std::vector<std::string>& siblings) {
        const auto is_cpu_part = [](const std::string& path) { return is_component(path, "torch-cpu"); };
        auto providers = libraries_linked_by(extension);
        if (!providers || std::ranges::none_of(torch_libraries_, is_cpu_part)) return {};
        // Nearly every extension takes a name or two from this gigabyte, and a wrong one lacks other names too.
        const auto is_costly = [&](const std::string& path) {
            return cache_.is_in_wheel(path) && is_component(path, "torch-cuda");
        };
        append(*providers, filtered(torch_libraries_, std::not_fn(is_costly)));
        const auto missing = binary::missing_torch_symbols(cache_, extension, *providers);
        const auto costly = filtered(torch_libraries_, is_costly);
        if (missing.empty() || (!costly.empty() && std::ranges::all_of(missing, belongs_in_torch_cuda))) return {};
        append(*providers, costly);
        append(*providers, siblings);
        return binary::missing_torch_symbols(cache_, extension, *providers);
    }

    bool windows_;
    bool is_arm_;
    binary::BinaryCache cache_{disk_tree(), binary::BinaryCache::PackedSymbols::read};
    std::map<std::string, std::string> by_name_;
    std::vector<std::string> torch_libraries_;
    PythonEnvironment with_torch_;
};

}  // namespace

std::vector<Package> list_incoming(const std::string& folder) {
    PythonEnvironment unpacked{.site_folders = {folder}};
    read_packages(unpacked);
    std::vector<Package> packages = std::move(unpacked.packages);
    const std::vector<std::string> paths = entries_of(folder);
    const std::vector<std::string> names = mapped(paths, python::package_in_wheel);
    for (const std::string& path : paths) {
        const std::string name = python::package_in_wheel(path);
        if (name.empty() || std::ranges::count(names, name) > 1) continue;
        packages.push_back(
            {.name = name, .version = python::parse_wheel_name(path)->version, .folder = normal_path(path)});
        read_local_version(packages.back());
    }
    return packages;
}

void read_incoming(std::vector<Package>& incoming, const std::vector<Package>& staying, const System& system,
                   const Variables& variables, const std::function<bool(const Package&)>& wants_code) {
    IncomingReader reader(incoming, staying, system);
    const auto files = mapped(incoming, [&](const Package& package) {
        return reader.files_to_read(package, variables, wants_code(package));
    });
    std::vector<std::string> all;
    for (const auto& paths : files) append(all, paths);
    reader.read_ahead(all);
    for (std::size_t index = 0; index < incoming.size(); ++index) reader.describe(incoming[index], files[index]);
}

}  // namespace cudafit::sources
