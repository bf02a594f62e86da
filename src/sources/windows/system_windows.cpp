#include <array>

#include "core/base/strings.hpp"
#include "sources/machine/platform.hpp"
#include "sources/windows/probes.hpp"
#include "system/registry.hpp"
#include "system/win32.hpp"

namespace cudafit::sources {
namespace {

constexpr const char* current_version_key = R"(HKLM\SOFTWARE\Microsoft\Windows NT\CurrentVersion)";
constexpr const char* memory_management_key =
    R"(HKLM\SYSTEM\CurrentControlSet\Control\Session Manager\Memory Management)";

// By build number, because Windows 11 calls itself 10, and compatibility mode makes the version calls lie.
std::optional<Version> windows_release(std::int64_t build) {
    if (build >= 22000) return Version{11};
    if (build >= 10240) return Version{10};
    if (build >= 9600) return Version{8, 1};
    if (build >= 9200) return Version{8};
    if (build >= 7600) return Version{7};
    return std::nullopt;
}

std::uint64_t free_bytes_on(const std::string& drive) {
    ULARGE_INTEGER free{};
    GetDiskFreeSpaceExW(win32::wide(drive + "\\").c_str(), &free, nullptr, nullptr);
    return free.QuadPart;
}

// A line of PagingFiles is "C:\pagefile.sys LEAST MOST" in megabytes. Without sizes, or with zeros, Windows decides.
VirtualMemory probe_virtual_memory(const Machine& machine) {
    using PageFile = VirtualMemory::PageFile;
    MEMORYSTATUSEX status{.dwLength = sizeof status};
    const auto setting = registry::read(memory_management_key, "PagingFiles");
    if (!GlobalMemoryStatusEx(&status) || !setting || setting->kind != registry::Value::Kind::list) return {};
    VirtualMemory memory{.page_file = PageFile::none, .physical_bytes = status.ullTotalPhys};
    for (const auto line : split_lines(setting->text)) {
        const auto words = split_words(line);
        const auto most = words.size() == 3 ? parse_integer(words[2]).value_or(0) : 0;
        if (most > 0) {
            memory.page_file_bytes += static_cast<std::uint64_t>(most) << 20U;
            if (memory.page_file == PageFile::none) memory.page_file = PageFile::fixed;
        } else if (!words.empty()) {
            const std::string drive = line.starts_with('?') ? machine.variable("SYSTEMDRIVE") : words[0].substr(0, 2);
            const std::uint64_t present =
                status.ullTotalPageFile - std::min(status.ullTotalPageFile, status.ullTotalPhys);
            memory.page_file_bytes += present + free_bytes_on(drive);
            memory.page_file = PageFile::managed;
        }
    }
    return memory;
}

bool bears_on_windows_rules(const std::string& name) {
    const std::array names{"PATH", "TEMP", "TMP", "SYSTEMDRIVE", "TORCH_EXTENSIONS_DIR", "TRITON_CACHE_DIR"};
    return is_among(name, names) || name.starts_with("CUDA_PATH") || name == "CUDA_HOME" || name == "CUDNN_PATH";
}

}  // namespace

System probe_system(const Machine& machine) {
    // Looking at an empty card reader that is on Path would otherwise open a dialog box.
    SetErrorMode(GetErrorMode() | SEM_FAILCRITICALERRORS);
    const auto about = [](const char* name) { return registry::read_text(current_version_key, name); };
    System system{.os = Os::windows,
                  .name = about("ProductName"),
                  .version = windows_release(parse_integer(about("CurrentBuildNumber")).value_or(0)),
                  .kernel = about("CurrentBuildNumber"),
                  .host = host_name(),
                  .user = user_name(),
                  .home = machine.home()};
    if (system.version == Version{11}) system.name = replace_all(system.name, "Windows 10", "Windows 11");
    const bool arm = registry::read_text(registry::machine_environment, "PROCESSOR_ARCHITECTURE") == "ARM64";
    system.architecture = arm ? "aarch64" : "x86_64";
    if (MEMORYSTATUSEX status{.dwLength = sizeof status}; GlobalMemoryStatusEx(&status))
        system.limits.memory_bytes = status.ullTotalPhys;
    if (const auto cores = parse_integer(machine.variable("NUMBER_OF_PROCESSORS")))
        system.limits.cores = static_cast<int>(*cores);
    return system;
}

Variables registry_variables(const Machine& machine) {
    std::vector<std::pair<std::string, registry::Value>> settings;
    for (const char* key : {registry::machine_environment, registry::user_environment}) {
        for (const auto& [name, value] : registry::values(key)) settings.emplace_back(upper(name), value);
    }
    Variables known = machine.variables;
    for (const auto& [name, value] : settings) {
        if (name != "PATH") known[name] = registry::expand(value.text, known);
    }
    Variables variables;
    for (const auto& [name, value] : settings) {
        const bool expands = value.kind == registry::Value::Kind::expandable;
        const std::string text = expands ? registry::expand(value.text, known) : value.text;
        std::string& variable = variables[name];
        variable = name == "PATH" && !variable.empty() ? join({variable, text}, ";") : text;
    }
    return variables;
}

void add_platform_facts(Snapshot& snapshot, const Machine& machine) {
    WindowsFacts& windows = snapshot.host.windows;
    windows.registry_variables = registry_variables(machine);
    std::erase_if(windows.registry_variables, [](const auto& entry) { return !bears_on_windows_rules(entry.first); });
    for (const auto& [name, value] : machine.variables) {
        if (bears_on_windows_rules(name)) snapshot.software.variables[name] = value;
    }
    windows.visual_studios = find_visual_studios(machine);
    windows.store_alias = find_store_alias(machine);
    windows.memory = probe_virtual_memory(machine);
    add_display_devices(snapshot.host, machine);
    add_toolkit_folders(snapshot);
    add_cudnn_dlls(snapshot, machine);
    add_package_demands(snapshot, machine);
}

}  // namespace cudafit::sources
