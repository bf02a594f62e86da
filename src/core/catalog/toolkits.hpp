#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/capability.hpp"
#include "core/model/gpu.hpp"
#include "core/model/system.hpp"
#include "core/model/toolkit.hpp"

// CUDA versions, the drivers they need and the systems they run on. Every look-up gives nothing for a version newer
// than the tables: that is unknown, not unsupported. WSL2 uses Windows' driver numbers.
namespace cudafit::catalog {

// One major.minor version of CUDA.
struct CudaVersion {
    Version version;
    Version linux_driver;  // the oldest that supports it fully
    Version windows_driver;
    std::optional<Version> linux_floor;  // the oldest that runs it by minor-version compatibility; none before 11
    std::optional<Version> windows_floor;
    Version ptx_isa;
    std::vector<Capability> targets;  // what its nvcc compiles for, in rising order and with gaps
    std::optional<Version> glibc;     // the oldest that its libraries load with
};

// Oldest first.
const std::vector<CudaVersion>& cuda_versions();
// By the first two parts of `cuda`; null if unknown.
const CudaVersion* cuda_version(const Version& cuda);

std::optional<CompilerLimits> compiler_limits(const Version& cuda);
// The Visual Studio years that it takes: "2017-2022".
std::string visual_studio_years(const Version& cuda);

// One downloadable toolkit.
struct ToolkitRelease {
    Version version;              // 12.4.1, or 10.1.243
    std::optional<Version> nvcc;  // 12.4.131
    bool has_archives = false;    // NVIDIA publishes a redistrib manifest for it
    std::string linux_installer;  // whole addresses, empty if unknown
    std::string windows_installer;
};

// Oldest first.
const std::vector<ToolkitRelease>& toolkit_releases();
// The newest release that starts with `version` (12.4 gives 12.4.1), preferring one whose downloads are known.
const ToolkitRelease* toolkit_release(const Version& version);
// Whether that release is known to have no archives.
bool comes_only_as_installer(const Version& version);

std::optional<Version> ptx_isa_of(const Version& cuda);
// The first CUDA version that writes, and whose driver reads, this PTX.
std::optional<Version> cuda_of_ptx_isa(const Version& isa);

// The "CUDA Version" that nvidia-smi shows for a driver, on either system.
std::optional<Version> cuda_of_driver(const Version& driver);
// The oldest driver that supports `cuda` fully.
std::optional<Version> required_driver(const Version& cuda, Os os);
// The oldest driver that runs its machine code at all: from CUDA 11, the floor of the whole major version.
std::optional<Version> lowest_driver(const Version& cuda, Os os);

// The ceilings of a Windows version that NVIDIA and Python have left behind.
struct WindowsLimits {
    int last_driver = 0;   // a branch
    Version safe_toolkit;  // the last that NVIDIA's installers serve
    Version last_toolkit;  // the last that was reported to load
    Version last_python;
};

// Nothing for Linux and for Windows 10 and later.
std::optional<WindowsLimits> windows_limits(const System& system);

// The branch at which this system or one of these GPUs loses support; nothing while the newest serves them all.
std::optional<int> last_driver_branch(const std::vector<Capability>& gpus, const System& system);

// The newest known driver that they can have. A bare branch, such as 620, where no whole number is known.
Version newest_driver(const std::vector<Capability>& gpus, const System& system);

}  // namespace cudafit::catalog
