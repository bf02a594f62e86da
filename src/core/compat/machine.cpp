#include "core/compat/machine.hpp"

#include "core/base/strings.hpp"
#include "core/catalog/gpus.hpp"
#include "core/catalog/table.hpp"
#include "core/catalog/toolkits.hpp"

namespace cudafit::compat {

std::vector<Capability> Machine::capabilities() const {
    std::vector<Capability> all;
    for (const auto& gpu : gpus) add_once(all, gpu.capability.value_or(Capability{}));
    std::ranges::sort(all);
    return all;
}

void Machine::set_driver(std::optional<Version> version, const std::optional<Version>& reported) {
    cuda = reported || !version ? reported : catalog::cuda_of_driver(*version);
    ptx = cuda ? catalog::ptx_isa_of(*cuda) : std::nullopt;
    driver = std::move(version);
    if (driver || !cuda) return;
    driver =
        std::max(catalog::required_driver(*cuda, system.os), catalog::lowest_driver({cuda->major(), 99}, system.os));
}

Machine machine_of(const Host& host) {
    Machine machine{.system = host.system, .gpus = host.gpus_in_use(), .driver_assumed = host.driver.assumed};
    std::erase_if(machine.gpus, [](const Gpu& gpu) { return !gpu.capability; });
    // A driver that is gone may have left its version behind.
    if (host.driver.state != Driver::State::absent) machine.set_driver(host.driver.version, host.driver.cuda);
    return machine;
}

Machine machine_of(const Snapshot& snapshot) {
    Machine machine = machine_of(snapshot.host);
    const Toolkit* selected = snapshot.selected_toolkit();
    for (const auto& toolkit : snapshot.software.toolkits) {
        if (!toolkit.version || (snapshot.complete && toolkit.nvcc.empty())) continue;
        machine.toolkits.insert(&toolkit == selected ? machine.toolkits.begin() : machine.toolkits.end(), toolkit);
    }
    for (const auto& cudnn : snapshot.software.cudnns) {
        if (cudnn.library_version && cudnn.origin != Origin::pip) machine.cudnns.push_back(cudnn);
    }
    return machine;
}

Machine with_newest_driver(Machine machine) {
    machine.set_driver(catalog::newest_driver(machine.capabilities(), machine.system));
    for (auto& gpu : machine.gpus) gpu.visible = gpu.managed = std::nullopt;
    return machine;
}

const Gpu* jetson_of(const Machine& machine) {
    return find_first(machine.gpus,
                      [](const Gpu& gpu) { return catalog::is_tegra(gpu.capability.value_or(Capability{})); });
}

std::optional<JetPack> jetpack_of(const Machine& machine) {
    const Gpu* gpu = jetson_of(machine);
    const auto* row = gpu ? catalog::table("nvidia/jetsons").find("capability", gpu->capability->text()) : nullptr;
    if (row == nullptr) return std::nullopt;
    return JetPack{.version = row->version("jetpack").value_or(Version{}),
                   .cuda = row->version("cuda").value_or(Version{}),
                   .cudnn = row->version("cudnn"),
                   .last_cuda = row->version("last_cuda")};
}

Message gpu_label(const Gpu& gpu) {
    const std::string capability = gpu.capability.value_or(Capability{}).text();
    const bool named = !gpu.name.empty() && !contains(gpu.name, capability);
    return {named ? "compat.gpu" : "compat.unnamed-gpu", {{"name", gpu.name}, {"capability", capability}}};
}

Message system_label(const System& system) {
    if (system.is_windows()) return Message::verbatim(system.version ? "Windows " + system.version->text() : "Windows");
    if (system.os == Os::wsl2) return Message::verbatim("WSL2");
    return Message::verbatim(system.architecture == "aarch64" ? "Linux aarch64" : "Linux");
}

std::vector<std::string> capability_texts(const Machine& machine) {
    return mapped(machine.capabilities(), &Capability::text);
}

}  // namespace cudafit::compat
