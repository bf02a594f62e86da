#include <unistd.h>

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/binary/loading/loader.hpp"
#include "core/binary/nvidia_files.hpp"
#include "core/catalog/gpus.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/model/driver_errors.hpp"
#include "sources/disk_tree.hpp"
#include "sources/machine/platform.hpp"
#include "sources/toolkits/layout.hpp"
#include "system/files.hpp"

namespace cudafit::sources {
namespace {

std::string first_line_of(const std::string& folder, std::string_view name) {
    return std::string(trim(before(read_file_or_empty(join_path(folder, name)), "\n")));
}

// A driver's own files are named after its version, which tells them from libcuda.so.1 and WSL2's libcuda.so.1.1.
std::optional<Version> driver_version_of(const std::string& library) {
    constexpr int oldest_branch = 100;
    const auto version = version_in_file_name(library);
    return version && version->major() >= oldest_branch ? version : std::nullopt;
}

std::vector<std::string> system_driver_libraries(const Machine& machine) {
    std::vector<std::string> libraries;
    for (const char* root : {"/usr", "/usr/local/nvidia"}) {
        for (const auto& folder : library_folders_of(machine.at(root)))
            append(libraries, entries_of(folder, "libcuda.so."));
    }
    return filtered(libraries, [](const std::string& path) { return is_file(path) && driver_version_of(path); });
}

std::string variable_leading_to(const std::string& library, const Machine& machine) {
    if (contains(machine.variable("LD_PRELOAD"), library)) return "LD_PRELOAD";
    const auto holds_it = [&](const std::string& folder) { return same_path(folder, parent_path(library)); };
    return std::ranges::any_of(machine.folders_in("LD_LIBRARY_PATH"), holds_it) ? "LD_LIBRARY_PATH" : "";
}

void classify_driver_library(Driver& driver, const Machine& machine) {
    DriverLibrary& library = driver.library;
    if (driver.state == Driver::State::absent || driver.state == Driver::State::crashed) {
        // The loader refuses a file that is cut short, or dies of SIGBUS on it.
        const Library found = binary::find_library(disk_tree(), loader_context_of(machine), "libcuda.so.1");
        if (found.damage) {
            driver.state = Driver::State::absent;
            library.path = found.path;
        }
    }
    if (library.path.empty()) return;
    const std::string real = real_path(library.path);
    library.version = driver_version_of(real);
    library.found_through = variable_leading_to(library.path, machine);
    library.kind = DriverLibrary::Kind::driver;
    if (contains(real, "/compat/") || contains(real, "/cuda-compat/")) library.kind = DriverLibrary::Kind::compat;
    if (driver.error == driver_error::stub_library ||
        (driver.state != Driver::State::working && binary::is_driver_stub(disk_tree(), real))) {
        library.kind = DriverLibrary::Kind::stub;
        driver.cuda.reset();
    }
    for (const auto& other : system_driver_libraries(machine)) {
        const bool suits_module = !driver.module.version || driver_version_of(other) == driver.module.version;
        if (suits_module && real_path(other) != real) library.hidden_path = real_path(other);
    }
    if (library.kind != DriverLibrary::Kind::stub || !library.hidden_path.empty()) return;
    // Apptainer and some clouds put the driver on the library path too.
    for (const std::string& folder : machine.folders_in("LD_LIBRARY_PATH")) {
        const std::string other = real_path(join_path(folder, "libcuda.so.1"));
        if (other != real && is_file(other) && !binary::is_driver_stub(disk_tree(), other)) library.hidden_path = other;
    }
}

bool has_nvidia_module(const std::string& kernel_folder) {
    const std::string modules = read_file_or_empty(join_path(kernel_folder, "modules.dep"));
    return contains(modules, "/nvidia.ko") || contains(modules, "/nvidia-current.ko") ||
           contains(modules, "/nvidia-current-open.ko") || contains(modules, "/nvidia-tesla") ||
           contains(modules, "/nvidia-legacy");
}

void find_module_files(KernelModule& module, const std::string& running_kernel, const Machine& machine) {
    for (const auto& folder : entries_of(machine.at("/lib/modules"))) {
        if (file_name(folder) == running_kernel) {
            module.installed = has_nvidia_module(folder);
        } else if (has_nvidia_module(folder)) {
            module.other_kernels.push_back(file_name(folder));
        }
    }
}

KernelModule probe_kernel_module(const System& system, const Machine& machine) {
    KernelModule module;
    const std::string banner = first_line_of(machine.at("/proc/driver/nvidia"), "version");
    module.version = Version::parse(first_line_of(machine.at("/sys/module/nvidia"), "version"));
    for (const auto& word : split_words(banner)) {
        if (!module.version && contains(word, ".")) module.version = Version::parse(word);
    }
    if (!banner.empty()) module.open_source = contains(banner, "Open Kernel Module");
    if (const auto listed = read_file(machine.at("/proc/modules"))) {
        module.loaded = contains("\n" + *listed, "\nnvidia ");
        module.nouveau_loaded = contains("\n" + *listed, "\nnouveau ");
    }
    if (module.version) module.loaded = true;
    if (module.loaded == false) find_module_files(module, system.kernel, machine);
    for (const auto& source : matching_paths(machine.at("/var/lib/dkms"), {"nvidia*/*"})) {
        module.installed_version = std::max(module.installed_version, Version::parse(file_name(source)));
    }
    const auto usable = [&](const char* device) { return access(machine.at(device).c_str(), R_OK | W_OK) == 0; };
    module.device_files = kind_of(machine.at("/dev/nvidiactl")) != FileKind::missing;
    if (*module.device_files) {
        module.device_files_usable = usable("/dev/nvidiactl");
        module.uvm_usable = usable("/dev/nvidia-uvm");
    }
    return module;
}

// NVML writes the domain with eight digits, the kernel with four.
bool same_bus_address(const std::string& left, const std::string& right) {
    return lower(after(left, ":")) == lower(after(right, ":")) &&
           parse_integer(before(left, ":"), 16) == parse_integer(before(right, ":"), 16);
}

Gpu read_bus_gpu(const std::string& device, const Machine& machine) {
    Gpu gpu{.pci_id = std::string(after(first_line_of(device, "device"), "0x")),
            .pci_address = file_name(device),
            .source = device};
    gpu.name = "NVIDIA 10de:" + gpu.pci_id;
    if (const auto known = catalog::pci_device(gpu.pci_id)) {
        gpu.name = known->name;
        gpu.capability = known->capability;
    }
    if (is_link(join_path(device, "driver"))) gpu.bound_to = file_name(real_path(join_path(device, "driver")));
    const std::string information =
        read_file_or_empty(machine.at("/proc/driver/nvidia/gpus/" + gpu.pci_address + "/information"));
    const auto uuid = trim(before(after(information, "GPU UUID:"), "\n"));
    if (!contains(uuid, "?")) gpu.uuid = uuid;
    return gpu;
}

void add_bus_gpu(Gpu found, Host& host) {
    const auto at_its_address = [&](const Gpu& gpu) { return same_bus_address(gpu.pci_address, found.pci_address); };
    if (Gpu* listed = find_first(host.gpus, at_its_address)) {
        listed->pci_id = found.pci_id;
        listed->bound_to = found.bound_to;
        if (!listed->capability) listed->capability = found.capability;
        return;
    }
    const bool driver_lists_some = find_by(host.gpus, &Gpu::managed, true) != nullptr;
    if (driver_lists_some || host.driver.state == Driver::State::working) {
        // The bus also shows the GPUs that a container or a batch job was not given.
        if (host.system.container == true || found.bound_to == "nvidia") return;
        found.managed = false;
        found.visible = false;
    }
    host.gpus.push_back(std::move(found));
}

void add_bus_devices(Host& host, const Machine& machine) {
    for (const auto& device : entries_of(machine.at("/sys/bus/pci/devices"))) {
        if (first_line_of(device, "vendor") != "0x10de") continue;
        const std::string kind = first_line_of(device, "class");
        if (kind.starts_with("0x03")) add_bus_gpu(read_bus_gpu(device, machine), host);
        if (kind.starts_with("0x0680") && is_folder(machine.at("/proc/driver/nvidia-nvswitch")))
            host.driver.nvswitch = true;
    }
}

bool fabric_manager_runs(const Machine& machine) {
    return std::ranges::any_of(entries_of(machine.at("/proc")), [](const std::string& process) {
        return parse_integer(file_name(process)) && first_line_of(process, "comm").starts_with("nv-fabricmanage");
    });
}

}  // namespace

void add_platform_facts(Snapshot& snapshot, const Machine& machine) {
    Host& host = snapshot.host;
    Driver& driver = host.driver;
    if (host.system.os == Os::wsl2) {
        for (const auto& library : system_driver_libraries(machine))
            add_once(driver.wsl_linux_driver_files, real_path(library));
    } else {
        driver.module = probe_kernel_module(host.system, machine);
        add_bus_devices(host, machine);
    }
    classify_driver_library(driver, machine);
    if (driver.nvswitch == true && host.system.container != true)
        driver.fabric_manager_running = fabric_manager_runs(machine);
    if (!driver.version && driver.module.version) {
        driver.version = driver.module.version;
        driver.source = "/proc/driver/nvidia/version";
    }
    const bool library_tells =
        driver.state == Driver::State::working || driver.library.kind == DriverLibrary::Kind::driver;
    if (driver.version && (!driver.cuda || !library_tells)) driver.cuda = catalog::cuda_of_driver(*driver.version);
}

}  // namespace cudafit::sources
