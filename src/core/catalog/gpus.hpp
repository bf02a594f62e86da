#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/result.hpp"
#include "core/model/capability.hpp"

namespace cudafit::catalog {

enum class KernelModuleNeed { unknown, proprietary, either, open };

// What goes with one compute capability. An absent `last_*` means that the newest known one still serves it.
struct Architecture {
    Capability capability;
    std::string name;  // "Pascal"
    std::optional<int> cores_per_sm;
    Version first_toolkit;
    std::optional<Version> last_toolkit;
    std::optional<int> first_driver;  // a branch: 570
    std::optional<int> last_driver;
    KernelModuleNeed kernel_module = KernelModuleNeed::unknown;
    bool tegra = false;  // a Jetson part, whose driver and toolkit come with JetPack
};

const std::vector<Architecture>& architectures();
// Null for a capability that the tables lack.
const Architecture* architecture_of(Capability capability);
bool is_tegra(Capability capability);

struct GpuModel {
    std::string name;  // "GeForce GTX 1060"; empty for a bare capability
    Capability capability;
    std::vector<std::string> pci_ids;
};

const std::vector<GpuModel>& gpu_models();

struct PciDevice {
    std::string chip;  // "GK208B"
    std::string name;  // the chip's, if no product name is known
    std::optional<Capability> capability;
};

// By NVIDIA's device id, in hexadecimal: "1287" or "0x1287". Nothing for an id that is not a known CUDA GPU.
std::optional<PciDevice> pci_device(std::string_view device_id);

// The models that a name as people type it can mean, one for each compute capability: none for an unknown name,
// several for a name sold with different chips. Takes "4060ti", "NVIDIA GeForce GTX 1060 6GB" and lspci's
// "GK208B [GeForce GT 730]".
std::vector<GpuModel> match_gpu_name(std::string_view name);

// Known names that resemble `name`, the closest first.
std::vector<std::string> similar_gpu_names(std::string_view name);

// For --gpu: a name, a capability ("8.6", "sm_86") or a PCI id ("10de:1287"). The error lists the variants of an
// ambiguous name, or suggestions for an unknown one.
Result<GpuModel> resolve_gpu(std::string_view text);

}  // namespace cudafit::catalog
