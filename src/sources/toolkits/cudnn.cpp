#include "sources/toolkits/toolkits.hpp"

#include <set>

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/binary/nvidia_files.hpp"
#include "sources/disk_tree.hpp"
#include "sources/machine/platform.hpp"
#include "sources/toolkits/layout.hpp"
#include "system/files.hpp"

namespace cudafit::sources {
namespace {

// cuDNN 7 has its version in cudnn.h. That file goes first, since it may have been copied over a later release.
Cudnn read_cudnn_header(const std::string& root) {
    auto folders = include_folders_of(root);
    append(folders, matching_paths(root, {"include/1*"}));
    for (const auto& folder : folders) {
        for (const char* name : {"cudnn.h", "cudnn_version.h"}) {
            const std::string header = join_path(folder, name);
            const auto version =
                defined_version(read_file_or_empty(header), {"CUDNN_MAJOR", "CUDNN_MINOR", "CUDNN_PATCHLEVEL"});
            if (version) return {.header = header, .header_version = version, .source = header};
        }
    }
    return {};
}

// The files that programs ask for: libcudnn.so.9 or cudnn64_9.dll.
std::vector<std::string> cudnn_libraries_in(const std::string& folder) {
    const std::string_view stem = on_windows ? "cudnn64_" : "libcudnn.so.";
    std::set<int> majors;
    return filtered(entries_of(folder, stem), [&](const std::string& file) {
        const auto version = Version::parse(after(file_name(file), stem));
        return version && is_file(file) && majors.insert(version->major()).second;
    });
}

Cudnn read_cudnn_library(const std::string& path) {
    const binary::CudnnFile file = binary::read_cudnn(disk_tree(), path);
    Cudnn cudnn{.library = path, .library_version = file.version, .cuda_major = file.cuda_major, .source = path};
    if (!cudnn.library_version) cudnn.library_version = version_in_file_name(path);
    if (!cudnn.library_version) cudnn.library_version = Version::parse(after(file_name(path), "cudnn64_"));
    return cudnn;
}

// The header goes with the libraries of its major version, or else with all of them.
void pair_with_header(std::vector<Cudnn>& cudnns, const Cudnn& header) {
    if (!header.header_version) return;
    const auto agrees = [&](const Cudnn& cudnn) {
        return cudnn.library_version && cudnn.library_version->major() == header.header_version->major();
    };
    const bool any_agrees = std::ranges::any_of(cudnns, agrees);
    for (auto& cudnn : cudnns) {
        if (any_agrees && !agrees(cudnn)) continue;
        cudnn.header = header.header;
        cudnn.header_version = header.header_version;
    }
    if (cudnns.empty()) cudnns.push_back(header);
}

std::vector<std::string> cudnn_roots(const Snapshot& snapshot, const Machine& machine) {
    auto roots = mapped(snapshot.software.toolkits, &Toolkit::root);
    for (const char* name : {"CUDNN_PATH", "CUDNN_HOME", "CUDNN_ROOT"}) roots.push_back(machine.variable(name));
    append(roots, usual_cudnn_roots(machine));
    append(roots, matching_paths(store_folder(machine), {"cudnn/*"}));
    for (const auto& environment : snapshot.software.environments) {
        if (environment.kind == PythonEnvironment::Kind::conda) roots.push_back(environment.prefix);
        for (const auto& site : environment.site_folders) append(roots, matching_paths(site, {"nvidia/cudnn"}));
    }
    for (const auto& folder : machine.folders_in(on_windows ? "PATH" : "LD_LIBRARY_PATH")) {
        if (!cudnn_libraries_in(folder).empty()) append(roots, {parent_path(folder), folder});
    }
    return roots;
}

// One for each cuDNN library under a root, paired with the header there.
std::vector<Cudnn> read_cudnns(const std::string& root, const Machine& machine) {
    std::vector<Cudnn> cudnns;
    auto folders = library_folders_of(root);
    if (folders.empty()) folders.push_back(root);
    for (const auto& folder : folders) append(cudnns, mapped(cudnn_libraries_in(folder), read_cudnn_library));
    pair_with_header(cudnns, read_cudnn_header(root));
    for (auto& cudnn : cudnns) cudnn.origin = origin_of(root, machine);
    return cudnns;
}

}  // namespace

std::vector<Cudnn> find_cudnns(const Snapshot& snapshot, const Machine& machine) {
    std::vector<Cudnn> cudnns;
    std::vector<std::string> seen;
    for (const auto& root : cudnn_roots(snapshot, machine)) {
        if (!is_folder(root)) continue;
        for (auto& cudnn : read_cudnns(real_path(root), machine)) {
            if (is_among(real_path(cudnn.source), seen)) continue;
            append(seen, {real_path(cudnn.source), real_path(cudnn.header)});
            if (find_by(snapshot.software.toolkits, &Toolkit::root, root) != nullptr) cudnn.toolkit_root = root;
            cudnns.push_back(std::move(cudnn));
        }
    }
    return cudnns;
}

}  // namespace cudafit::sources
