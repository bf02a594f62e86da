#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/model/capability.hpp"

namespace cudafit {

// How the embedded test kernel fared on one GPU.
struct KernelRun {
    enum class End { unknown, passed, wrong_result, failed, hung, crashed };
    End end = End::unknown;
    std::string call;  // the driver call at which it stopped
    std::optional<int> error;
};

struct Gpu {
    std::string name;
    std::optional<Capability> capability;
    std::optional<std::uint64_t> memory_bytes;
    std::string pci_id;           // "2684"
    std::string pci_address;      // "0000:01:00.0"
    std::string uuid;             // "GPU-..."
    std::string bound_to;         // the kernel driver that holds it: "nvidia", "nouveau", "vfio-pci"
    std::optional<bool> managed;  // the NVIDIA driver lists it, whatever the variables say
    std::optional<bool> visible;  // CUDA programs see it with the present variables
    std::optional<bool> mig_enabled;
    KernelRun test_kernel;
    std::string source;
};

// Linux's kernel side of the driver.
struct KernelModule {
    std::optional<bool> loaded;
    std::optional<Version> version;
    std::optional<bool> open_source;
    std::optional<bool> installed;  // a module file exists for the running kernel
    std::optional<Version> installed_version;
    std::vector<std::string> other_kernels;  // kernels that have a module file, besides the running one
    std::optional<bool> nouveau_loaded;
    std::optional<bool> uvm_usable;  // /dev/nvidia-uvm opens
    std::optional<bool> device_files;
    std::optional<bool> device_files_usable;
};

// The libcuda.so.1 or nvcuda.dll that programs get.
struct DriverLibrary {
    enum class Kind { unknown, driver, stub, compat };
    std::string path;
    Kind kind = Kind::unknown;
    std::optional<Version> version;
    std::string found_through;  // the variable that led to it, if any
    std::string load_error;
    std::string hidden_path;  // the real driver's library, when this one stands before it
};

struct Driver {
    // `absent`: no library loads. `failing`: cuInit gave `error`. `hung` and `crashed`: in `call`.
    enum class State { unknown, working, absent, failing, hung, crashed };
    State state = State::unknown;
    std::optional<int> error;
    std::string call;

    std::optional<Version> version;  // 580.95.05, or 555.99 on Windows and WSL2
    std::optional<Version> cuda;     // the newest CUDA it fully supports, as nvidia-smi shows
    std::string source;
    bool assumed = false;  // not seen: the newest that the card can have

    DriverLibrary library;
    std::optional<int> nvml_error;
    std::optional<Version> nvml_version;  // the NVML library's own
    KernelModule module;
    std::optional<bool> nvswitch;
    std::optional<bool> fabric_manager_running;
    std::vector<std::string> wsl_linux_driver_files;  // a Linux driver's, inside WSL2
};

}  // namespace cudafit
