// Sources: ld.so(8), and https://learn.microsoft.com/windows/win32/dlls/dynamic-link-library-search-order
#include "core/binary/loading/search_order.hpp"

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/binary/loading/linker_cache.hpp"

namespace cudafit::binary {
namespace {

std::string multiarch_name(const Module& module) {
    if (module.architecture == "ppc64le") return "powerpc64le-linux-gnu";
    return (module.architecture == "x86" ? "i386" : module.architecture) + "-linux-gnu";
}

// $LIB differs by distribution, so it gives several folders. An empty entry is the current folder.
std::vector<std::string> expand_loader_tokens(const std::string& entry, const Requester& owner) {
    const auto put = [](const std::string& text, const std::string& token, const std::string& value) {
        return replace_all(replace_all(text, "${" + token + "}", value), "$" + token, value);
    };
    if (entry.empty()) return {"."};
    if (!contains(entry, "$")) return {entry};
    const std::string folder = put(put(entry, "PLATFORM", owner.module->architecture), "ORIGIN", owner.origin);
    if (put(folder, "LIB", "") == folder) return {folder};
    return {put(folder, "LIB", "lib/" + multiarch_name(*owner.module)), put(folder, "LIB", "lib64")};
}

void add_elf_places(std::vector<Place>& places, const std::vector<std::string>& entries, const Requester& owner,
                    Library::Route route) {
    const bool from_variable = route == Library::Route::variable;
    for (const std::string& entry : entries) {
        for (std::string& folder : expand_loader_tokens(entry, owner)) {
            places.push_back(
                {std::move(folder), route, from_variable ? "LD_LIBRARY_PATH" : "", from_variable ? entry : ""});
        }
    }
}

}  // namespace

std::vector<Place> elf_search_order(const LoaderContext& context, const std::vector<Requester>& chain,
                                    const std::string& name) {
    const Requester& asking = chain.front();
    std::vector<Place> places;
    if (asking.module->runpath.empty()) {
        for (const Requester& link : chain) add_elf_places(places, link.module->rpath, link, Library::Route::rpath);
    }
    if (!context.windows) {
        const std::string list = replace_all(value_of(context.variables, "LD_LIBRARY_PATH").value_or(""), ";", ":");
        add_elf_places(places, split(list, ':'), chain.back(), Library::Route::variable);
    }
    add_elf_places(places, asking.module->runpath, asking, Library::Route::runpath);
    if (context.windows) return places;

    const std::string multiarch = multiarch_name(*asking.module);
    const std::vector<std::string> defaults{
        "/lib/" + multiarch, "/usr/lib/" + multiarch, "/lib64", "/usr/lib64", "/lib", "/usr/lib"};
    for (const std::string& path : linker_cache_paths(context.linker_cache, name)) {
        if (asking.module->skips_default_folders && is_among(parent_path(path), defaults)) continue;
        places.push_back(
            {.folder = context.root + parent_path(path), .route = Library::Route::cache, .file = file_name(path)});
    }
    if (asking.module->skips_default_folders) return places;
    for (const std::string& folder : defaults) places.push_back({context.root + folder, Library::Route::system});
    return places;
}

std::vector<Place> path_places(const LoaderContext& context) {
    std::vector<Place> places;
    for (const std::string& entry :
         split(value_of(context.variables, "PATH").value_or(""), context.windows ? ';' : ':')) {
        if (!entry.empty()) places.push_back({replace_all(entry, "\"", ""), Library::Route::variable, "PATH", entry});
    }
    return places;
}

std::vector<std::string> toolkit_library_folders(const FileTree& tree, const LoaderContext& context, bool all) {
    std::vector<std::string> roots;
    for (const auto& [name, value] : context.variables) {
        const bool selects = name == "CUDA_PATH" || name == "CUDA_HOME";
        if (!value.empty() && (selects || (all && name.starts_with("CUDA_PATH_V")))) roots.push_back(value);
    }
    if (!context.nvcc.empty()) roots.push_back(parent_path(parent_path(context.nvcc)));
    if (!context.windows) roots.push_back(context.root + "/usr/local/cuda");
    if (!context.windows && all) append(roots, tree.entries_of(context.root + "/usr/local", "cuda-"));
    std::vector<std::string> folders;
    for (const std::string& root : roots) {
        add_once(folders, join_path(root, context.windows ? "bin" : "lib64"));
        add_once(folders, join_path(root, context.windows ? "bin/x64" : "lib"));
    }
    return folders;
}

std::vector<Place> dll_search_order(const LoaderContext& context, const DllSearch& search, bool wide) {
    std::vector<Place> places;
    for (const std::string& folder : {search.first_folder, search.program_folder}) {
        if (!folder.empty()) places.push_back({folder, Library::Route::beside});
    }
    for (const std::string& folder : search.added) places.push_back({folder, Library::Route::package});
    if (!context.windows) return places;

    const std::string windows = value_of(context.variables, "SYSTEMROOT").value_or("C:\\Windows");
    places.push_back({join_path(windows, wide ? "System32" : "SysWOW64"), Library::Route::system});
    if (!search.uses_path) return places;
    places.push_back({windows, Library::Route::system});
    append(places, path_places(context));
    return places;
}

}  // namespace cudafit::binary
