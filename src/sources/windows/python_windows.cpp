#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "sources/disk_tree.hpp"
#include "sources/machine/platform.hpp"
#include "sources/toolkits/layout.hpp"
#include "sources/windows/probes.hpp"
#include "system/encoding.hpp"
#include "system/files.hpp"
#include "system/process.hpp"
#include "system/registry.hpp"
#include "system/win32.hpp"

namespace cudafit::sources {
namespace {

struct RegisteredPython {
    std::string prefix;
    std::string tag;  // "3.12", "3.8-32"
    bool official = false;
};

// The version that `py` starts if PY_PYTHON or py.ini names one.
std::string launcher_choice(const Machine& machine) {
    if (std::string chosen = machine.variable("PY_PYTHON"); !chosen.empty()) return chosen;
    for (const char* folder : {"LOCALAPPDATA", "SYSTEMROOT"}) {
        auto settings = settings_in(to_utf8(read_file_or_empty(join_path(machine.variable(folder), "py.ini"))));
        if (settings.contains("python")) return settings["python"];
    }
    return {};
}

// Those of PEP 514, in the py launcher's order of preference.
std::vector<RegisteredPython> registered_pythons(const Machine& machine) {
    std::vector<RegisteredPython> pythons;
    for (const char* key :
         {R"(HKCU\SOFTWARE\Python)", R"(HKLM\SOFTWARE\Python)", R"(HKLM\SOFTWARE\WOW6432Node\Python)"}) {
        for (const auto& company : registry::subkeys(key)) {
            for (const auto& release : registry::subkeys(company)) {
                const std::string prefix = registry::read_text(release + "\\InstallPath", "");
                if (prefix.empty()) continue;
                pythons.push_back({normal_path(prefix), file_name(release), file_name(company) == "PythonCore"});
            }
        }
    }
    const std::string chosen = launcher_choice(machine);
    std::ranges::stable_sort(pythons, std::greater{}, [&](const RegisteredPython& python) {
        const bool is_chosen = python.tag == chosen || before(python.tag, "-") == chosen;
        return std::tuple(python.official, is_chosen, Version::parse(python.tag), !python.tag.ends_with("-32"));
    });
    return pythons;
}

// ComfyUI, the Stable Diffusion web UIs and their like bring a Python that only their own batch file knows.
std::vector<std::string> portable_prefixes() {
    std::vector<std::string> prefixes;
    for (const auto& folder : {current_folder(), parent_path(current_folder()), parent_path(own_executable())}) {
        for (const char* name :
             {"python_embeded", "python_embedded", "python", "system/python", "runtime", "installer_files/env"}) {
            const std::string prefix = join_path(folder, name);
            if (!folder.empty() && is_file(join_path(prefix, "python.exe"))) add_once(prefixes, prefix);
        }
    }
    return prefixes;
}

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

std::vector<std::string> usual_python_prefixes(const Machine& machine) {
    std::vector<std::string> prefixes = portable_prefixes();
    append(prefixes, mapped(registered_pythons(machine), &RegisteredPython::prefix));
    append(prefixes, entries_of(join_path(machine.variable("LOCALAPPDATA"), "Programs/Python"), "Python"));
    for (const auto& folder : {machine.home(), machine.variable("LOCALAPPDATA"), machine.variable("PROGRAMDATA"),
                               machine.variable("SYSTEMDRIVE") + "\\", std::string("D:\\")}) {
        append(prefixes,
               filtered(matching_paths(folder, {"anaconda3", "miniconda3", "miniforge3", "mambaforge"}), is_folder));
    }
    return prefixes;
}

// Once a Python is installed from the Store, the alias starts it, and a folder of that package stands beside it.
std::string find_store_alias(const Machine& machine) {
    const std::string python = find_program("python", machine.variables).value_or("");
    const std::string folder = parent_path(python);
    const bool only_opens_store =
        lower(file_name(folder)) == "windowsapps" && entries_of(folder, "PythonSoftwareFoundation.").empty();
    return only_opens_store ? python : "";
}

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
