#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "sources/disk_tree.hpp"
#include "sources/windows/probes.hpp"
#include "system/files.hpp"
#include "system/win32.hpp"

namespace cudafit::sources {
namespace {

std::optional<Version> file_version(const std::string& path) {
    const std::wstring name = win32::wide(path);
    std::string block(GetFileVersionInfoSizeW(name.c_str(), nullptr), '\0');
    void* found = nullptr;
    UINT size = 0;
    if (block.empty() || !GetFileVersionInfoW(name.c_str(), 0, static_cast<DWORD>(block.size()), block.data()) ||
        !VerQueryValueW(block.data(), L"\\", &found, &size) || size < sizeof(VS_FIXEDFILEINFO)) {
        return std::nullopt;
    }
    const auto& info = *static_cast<const VS_FIXEDFILEINFO*>(found);
    return Version{HIWORD(info.dwFileVersionMS), LOWORD(info.dwFileVersionMS), HIWORD(info.dwFileVersionLS)};
}

PackageDemands read_demands(const Package& package, const PythonEnvironment& environment) {
    PackageDemands demands{.package = package.name, .environment = environment.prefix};
    for (const Binary& binary : package.binaries) {
        const binary::Module module = module_at(binary.path);
        if (module.linker && module.linker->major() == 14) demands.toolset = std::max(demands.toolset, module.linker);
        // Before CUDA 11.7 the section of GPU code is writable, so gigabytes of it are committed by each process.
        demands.committed_bytes += module.writable_bytes;
        for (const Library& library : binary.libraries) {
            if (lower(library.name) == "msvcp140.dll" && demands.vc_runtime.empty()) demands.vc_runtime = library.path;
        }
    }
    if (!demands.vc_runtime.empty()) demands.vc_runtime_version = file_version(demands.vc_runtime);
    return demands;
}

}  // namespace

void add_package_demands(Snapshot& snapshot, const Machine& machine) {
    const std::string runtime = join_path(system_folder(machine), "msvcp140.dll");
    snapshot.host.windows.vc_runtime_installed = is_file(runtime);
    snapshot.host.windows.vc_runtime_version = file_version(runtime);
    for (const PythonEnvironment& environment : snapshot.software.environments) {
        for (const Package& package : environment.packages) {
            if (!package.binaries.empty())
                snapshot.host.windows.package_demands.push_back(read_demands(package, environment));
        }
    }
}

}  // namespace cudafit::sources
