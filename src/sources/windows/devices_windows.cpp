#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/gpus.hpp"
#include "core/catalog/toolkits.hpp"
#include "sources/windows/probes.hpp"
#include "system/files.hpp"
#include "system/process.hpp"
#include "system/registry.hpp"
#include "system/win32.hpp"

// After windows.h, which it needs.
#include <cfgmgr32.h>

namespace cudafit::sources {
namespace {

constexpr std::string_view devices_key = R"(HKLM\SYSTEM\CurrentControlSet\Enum\)";
constexpr std::string_view drivers_key = R"(HKLM\SYSTEM\CurrentControlSet\Control\Class\)";
constexpr std::string_view nvidia_vendor = "ven_10de&dev_";

// Nothing for NVIDIA's audio and USB functions, nor for a card that was taken out: the registry remembers those.
std::optional<DisplayDevice> read_display_device(const std::string& key) {
    DisplayDevice device{.pci_id = std::string(after(lower(key), nvidia_vendor).substr(0, 4)), .source = key};
    const auto known = catalog::pci_device(device.pci_id);
    if (!known && !contains(registry::read_text(key, "CompatibleIDs"), "CC_03")) return std::nullopt;

    DEVINST node = 0;
    std::wstring instance = win32::wide(key.substr(devices_key.size()));
    const CONFIGRET located = CM_Locate_DevNodeW(&node, instance.data(), CM_LOCATE_DEVNODE_NORMAL);
    if (located == CR_NO_SUCH_DEVNODE) return std::nullopt;
    ULONG status = 0;
    ULONG problem = 0;
    if (located == CR_SUCCESS) CM_Get_DevNode_Status(&status, &problem, node, 0);
    constexpr std::uint64_t disabled_flag = 1;
    const auto flags = registry::read(key, "ConfigFlags");
    if (flags && (flags->number & disabled_flag) != 0) problem = CM_PROB_DISABLED;
    if (problem != 0) device.problem = static_cast<int>(problem);

    const std::string driver = std::string(drivers_key) + registry::read_text(key, "Driver");
    if (contains(upper(registry::read_text(driver, "ProviderName")), "NVIDIA")) {
        device.driver =
            nvidia_driver_version(Version::parse(registry::read_text(driver, "DriverVersion")).value_or(Version{}));
        // "@oem12.inf,%nvidia_dev.2705%;NVIDIA GeForce RTX 4070 Ti SUPER"
        const std::string description = registry::read_text(key, "DeviceDesc");
        device.name = description.substr(description.rfind(';') + 1);
    }
    if (device.name.empty()) device.name = known ? known->name : "NVIDIA 10de:" + device.pci_id;
    return device;
}

std::vector<DisplayDevice> list_display_devices() {
    std::vector<DisplayDevice> devices;
    for (const auto& model : registry::subkeys(std::string(devices_key) + "PCI")) {
        if (!contains(lower(model), nvidia_vendor)) continue;
        for (const auto& instance : registry::subkeys(model)) {
            if (auto device = read_display_device(instance)) devices.push_back(std::move(*device));
        }
    }
    return devices;
}

// Pairs each device with one GPU that the driver listed; the others are GPUs that only Windows knows.
void add_unlisted_gpus(Host& host) {
    std::vector<Gpu> unpaired = host.gpus;
    for (const DisplayDevice& device : host.windows.devices) {
        const auto listed = std::ranges::find_if(
            unpaired, [&](const Gpu& gpu) { return gpu.pci_id.empty() || gpu.pci_id == device.pci_id; });
        if (listed != unpaired.end() && !device.problem) {
            unpaired.erase(listed);
            continue;
        }
        Gpu gpu{.name = device.name, .pci_id = device.pci_id, .source = device.source};
        if (const auto known = catalog::pci_device(device.pci_id)) gpu.capability = known->capability;
        if (device.driver) gpu.bound_to = "nvidia";
        if (host.driver.state == Driver::State::working) gpu.visible = false;
        host.gpus.push_back(std::move(gpu));
    }
}

std::string find_nvidia_smi(const Machine& machine) {
    if (const auto on_path = find_program("nvidia-smi", machine.variables)) return *on_path;
    const std::string system = system_folder(machine);
    std::vector<std::string> folders{system, join_path(machine.variable("PROGRAMFILES"), "NVIDIA Corporation/NVSMI")};
    append(folders, entries_of(join_path(system, "DriverStore/FileRepository"), "nv"));
    for (const auto& folder : folders) {
        if (std::string program = join_path(folder, "nvidia-smi.exe"); is_file(program)) return program;
    }
    return {};
}

}  // namespace

void add_display_devices(Host& host, const Machine& machine) {
    host.windows.devices = list_display_devices();
    host.windows.nvidia_smi = find_nvidia_smi(machine);
    add_unlisted_gpus(host);
    Driver& driver = host.driver;
    for (const DisplayDevice& device : host.windows.devices) {
        if (driver.version || !device.driver) continue;
        driver.version = device.driver;
        driver.source = device.source;
        if (!driver.cuda) driver.cuda = catalog::cuda_of_driver(*device.driver);
    }
}

}  // namespace cudafit::sources
