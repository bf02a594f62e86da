#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/binary/loading/loader.hpp"
#include "core/binary/nvidia_files.hpp"
#include "sources/disk_tree.hpp"
#include "sources/machine/platform.hpp"
#include "sources/windows/probes.hpp"
#include "system/files.hpp"
#include "system/registry.hpp"

namespace cudafit::sources {
namespace {

std::vector<std::string> dlls_named(const std::string& folder, std::string_view prefix) {
    return filtered(entries_of(folder, prefix), [](const std::string& file) { return lower(file).ends_with(".dll"); });
}

// A folder of DLLs, and those under it that cuDNN 9's installer makes: bin\12.6 and bin\13.0\x64.
void add_bin_folders(std::vector<std::string>& folders, const std::string& bin) {
    folders.push_back(bin);
    for (const auto& entry : list_folder(bin).value_or(std::vector<FolderEntry>{})) {
        if (entry.kind == FileKind::folder) append(folders, {entry.path, join_path(entry.path, "x64")});
    }
}

// Where people put cuDNN's DLLs when they copy it into a toolkit, rightly or not.
std::vector<std::string> cudnn_folders_in(const std::string& root) {
    std::vector<std::string> folders{root, join_path(root, "lib"), join_path(root, "lib/x64"),
                                     join_path(root, "include")};
    add_bin_folders(folders, join_path(root, "bin"));
    for (const auto& unpacked : entries_of(root)) {
        if (lower(file_name(unpacked)).starts_with("cud")) add_bin_folders(folders, join_path(unpacked, "bin"));
    }
    return folders;
}

std::string find_dll(const std::string& name, const std::string& beside, const Machine& machine) {
    const std::string neighbour = join_path(parent_path(beside), name);
    return is_file(neighbour) ? neighbour : binary::find_library(disk_tree(), loader_context_of(machine), name).path;
}

// Only an import counts: releases that have zlib built in still hold the name.
bool imports_zlibwapi(const std::string& part) {
    const auto is_zlibwapi = [](const auto& dependency) { return lower(dependency.name) == "zlibwapi.dll"; };
    return std::ranges::any_of(module_at(part).dependencies, is_zlibwapi);
}

// A program may ship only the parts that it uses, but a copy in a toolkit serves all programs.
std::vector<std::string> expected_cudnn_parts(const std::string& name, bool in_toolkit) {
    std::vector<std::string> parts = binary::cudnn_parts(name);
    if (!in_toolkit || parts.empty()) return parts;
    const std::string ending(after(name, "cudnn"));
    const char* others =
        ending == "64_8.dll" ? "ops_train cnn_train adv_infer adv_train" : "adv engines_runtime_compiled";
    for (const auto& part : split_words(others)) add_once(parts, join({"cudnn_", part, ending}, ""));
    return parts;
}

CudnnDll read_cudnn_dll(const std::string& path, const std::string& toolkit_root, const Machine& machine) {
    CudnnDll dll{
        .path = path, .toolkit_root = toolkit_root, .cuda_major = binary::read_cudnn(disk_tree(), path).cuda_major};
    for (const auto& name : expected_cudnn_parts(file_name(path), !toolkit_root.empty())) {
        const std::string part = find_dll(name, path, machine);
        if (part.empty()) dll.missing_parts.push_back(name);
        if (!part.empty() && !dll.imports_zlibwapi) dll.imports_zlibwapi = imports_zlibwapi(part);
    }
    for (const char* file : {R"(include\cudnn.h)", R"(lib\x64\cudnn.lib)"}) {
        if (!toolkit_root.empty() && !is_file(join_path(toolkit_root, file)))
            dll.missing_build_files.emplace_back(file);
    }
    dll.zlibwapi = find_dll("zlibwapi.dll", path, machine);
    if (!dll.zlibwapi.empty()) dll.zlibwapi_is_32_bit = !module_at(dll.zlibwapi).wide;
    return dll;
}

}  // namespace

std::vector<std::string> usual_toolkit_roots(const Machine& machine) {
    std::vector<std::string> roots;
    for (const auto& key : registry::subkeys(R"(HKLM\SOFTWARE\NVIDIA Corporation\GPU Computing Toolkit\CUDA)")) {
        roots.push_back(registry::read_text(key, "InstallDir"));
    }
    const Machine new_terminal{registry_variables(machine)};
    for (const auto& [name, value] : new_terminal.variables) {
        if (name.starts_with("CUDA_PATH")) roots.push_back(value);
    }
    for (const auto& folder : new_terminal.folders_in("PATH")) {
        if (is_file(join_path(folder, "nvcc.exe"))) roots.push_back(parent_path(folder));
    }
    append(roots, entries_of(join_path(machine.variable("PROGRAMFILES"), "NVIDIA GPU Computing Toolkit/CUDA"), "v"));
    return filtered(roots, is_absolute_path);
}

std::vector<std::string> usual_cudnn_roots(const Machine& machine) {
    std::vector<std::string> roots = entries_of(join_path(machine.variable("PROGRAMFILES"), "NVIDIA/CUDNN"));
    for (const auto& folder : machine.folders_in("PATH")) {
        if (dlls_named(folder, "cudnn64_").empty()) continue;
        const auto bin = lower(folder).rfind("\\bin");
        add_once(roots, normal_path(folder.substr(0, bin)));
    }
    return roots;
}

void add_toolkit_folders(Snapshot& snapshot) {
    for (const Toolkit& toolkit : snapshot.software.toolkits) {
        ToolkitFolders folders{.root = toolkit.root};
        for (const char* name : {"bin/x64", "bin"}) {
            const std::string folder = join_path(toolkit.root, name);
            if (folders.dlls.empty() && !dlls_named(folder, "cudart64_").empty()) folders.dlls = folder;
        }
        const std::string extensions = join_path(toolkit.root, "extras/visual_studio_integration/MSBuildExtensions");
        if (!entries_of(extensions, "CUDA ").empty()) folders.msbuild_extensions = extensions;
        snapshot.host.windows.toolkit_folders.push_back(std::move(folders));
    }
}

void add_cudnn_dlls(Snapshot& snapshot, const Machine& machine) {
    auto& dlls = snapshot.host.windows.cudnn_dlls;
    const auto add_from = [&](const std::string& root, const std::string& toolkit_root) {
        for (const auto& folder : cudnn_folders_in(root)) {
            for (const auto& path : dlls_named(folder, "cudnn64_")) {
                const auto same = [&](const CudnnDll& dll) { return same_path(dll.path, path); };
                if (std::ranges::none_of(dlls, same)) dlls.push_back(read_cudnn_dll(path, toolkit_root, machine));
            }
        }
    };
    for (const Toolkit& toolkit : snapshot.software.toolkits) {
        if (toolkit.origin != Origin::conda && toolkit.origin != Origin::pip) add_from(toolkit.root, toolkit.root);
    }
    for (const auto& root : usual_cudnn_roots(machine)) add_from(root, "");
}

}  // namespace cudafit::sources
