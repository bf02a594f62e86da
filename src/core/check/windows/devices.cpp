#include "core/base/paths.hpp"
#include "core/catalog/gpus.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/check/windows/checks.hpp"

namespace cudafit::check::windows {
namespace {

// https://learn.microsoft.com/windows-hardware/drivers/install/device-manager-error-messages
Message remedy_for_problem(int code) {
    constexpr int needs_restart = 14;
    constexpr int disabled = 22;
    if (code == disabled) return Message{"windows.enable-device"};
    return Message{code == needs_restart ? "windows.restart" : "windows.reinstall-driver"};
}

void check_device_problem(const Snapshot& snapshot, const DisplayDevice& device, Findings& findings) {
    // Without NVIDIA's driver the cause is driver-missing, whatever the code.
    if (!device.problem || !device.driver) return;
    const bool others_work = snapshot.host.driver.state == Driver::State::working;
    const Severity severity = others_work ? Severity::warning : Severity::error;
    Draft finding = Topic{Layer::gpu, device.name}.finding(severity, FindingId::gpu_device_stopped,
                                                           {"windows.device-stopped", {{"gpu", device.name}}});
    finding.found({"windows.device-code", {{"code", *device.problem}, {"driver", *device.driver}}}, device.source)
        .instruct(remedy_for_problem(*device.problem));
    const auto follows = [&](const Finding& other) {
        return !others_work && other.layer <= Layer::driver && other.severity == Severity::error &&
               other.id != finding.id && other.id != FindingId::driver_too_old;
    };
    std::ranges::copy_if(findings, std::back_inserter(finding.consequences), follows);
    std::erase_if(findings, follows);
    findings.push_back(std::move(finding));
}

void check_nvidia_smi(const Snapshot& snapshot, Findings& findings) {
    const std::string folder = parent_path(snapshot.host.windows.nvidia_smi);
    if (folder.empty() || place_on_path(snapshot.software.variables, folder)) return;
    const Topic smi{Layer::driver, "nvidia-smi"};
    findings.push_back(smi.note(FindingId::nvidia_smi_not_on_path, {"windows.smi-not-on-path", {{"folder", folder}}})
                           .offer(put_on_path(snapshot, folder, Place::last)));
}

void note_last_versions(const Snapshot& snapshot, Findings& findings) {
    std::vector<Capability> capabilities;
    std::vector<std::string> limiting;
    std::optional<Version> toolkit;
    if (const auto limits = catalog::windows_limits(snapshot.host.system)) {
        toolkit = limits->safe_toolkit;
        limiting.push_back("Windows " + snapshot.host.system.version->text());
    }
    for (const Gpu& gpu : snapshot.host.gpus_in_use()) {
        const auto* architecture = gpu.capability ? catalog::architecture_of(*gpu.capability) : nullptr;
        if (architecture == nullptr || !architecture->last_toolkit) continue;
        capabilities.push_back(*gpu.capability);
        limiting.push_back(gpu.name);
        toolkit = std::min(toolkit.value_or(*architecture->last_toolkit), *architecture->last_toolkit);
    }
    const auto driver = catalog::last_driver_branch(capabilities, snapshot.host.system);
    if (!driver || !toolkit) return;
    const Message message{"windows.last-versions", {{"limits", limiting}, {"driver", *driver}, {"toolkit", *toolkit}}};
    findings.push_back(about_driver.note(FindingId::last_supported_versions, message));
}

}  // namespace

void check_devices(const Snapshot& snapshot, Findings& findings) {
    for (const DisplayDevice& device : snapshot.host.windows.devices) check_device_problem(snapshot, device, findings);
    check_nvidia_smi(snapshot, findings);
    note_last_versions(snapshot, findings);
}

}  // namespace cudafit::check::windows
