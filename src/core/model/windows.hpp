#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/variables.hpp"
#include "core/base/version.hpp"

namespace cudafit {

// An NVIDIA GPU as Device Manager lists it, with or without a working driver.
struct DisplayDevice {
    std::string name;
    std::string pci_id;
    std::optional<Version> driver;  // absent while it has none of NVIDIA's
    std::optional<int> problem;     // Device Manager's error code
    std::string source;
};

// One version of Microsoft's compiler and C++ library.
struct Toolset {
    Version version;       // 14.39.33519
    std::string compiler;  // cl.exe for x64
    bool is_default = false;
    std::optional<Version> min_cuda;  // its C++ library refuses older toolkits with error STL1002

    Version compiler_version() const { return {19, version.minor()}; }
};

// One installed edition of Visual Studio or the Build Tools.
struct VisualStudio {
    std::string name;  // "Visual Studio 2022 Community"
    int year = 0;
    std::string root;
    std::string vcvarsall;
    std::vector<Toolset> toolsets;         // newest first; none without the C++ workload
    std::string customizations;            // where MSBuild looks for "CUDA 12.5.props"
    std::vector<Version> integrated_cuda;  // the toolkits whose files are all there
};

// The folders of a toolkit that matter on Windows. Empty if it lacks them.
struct ToolkitFolders {
    std::string root;
    std::string dlls;  // bin, or bin\x64 from CUDA 13
    std::string msbuild_extensions;
};

// A cudnn64_N.dll outside Python's packages, wherever it was put.
struct CudnnDll {
    std::string path;
    std::string toolkit_root;  // the toolkit it was copied into, if any
    std::optional<int> cuda_major;
    std::vector<std::string> missing_parts;
    std::vector<std::string> missing_build_files;  // of a toolkit: "include\cudnn.h", "lib\x64\cudnn.lib"
    bool imports_zlibwapi = false;
    std::string zlibwapi;  // the one it would load
    bool zlibwapi_is_32_bit = false;
};

// What the DLLs of one Python package ask of Windows.
struct PackageDemands {
    std::string package;
    std::string environment;
    std::optional<Version> toolset;  // the newest that built any of them
    std::string vc_runtime;          // the msvcp140.dll that they get
    std::optional<Version> vc_runtime_version;
    std::uint64_t committed_bytes = 0;  // writable sections, which every process commits for itself
};

struct VirtualMemory {
    enum class PageFile { unknown, managed, fixed, none };
    PageFile page_file = PageFile::unknown;
    std::uint64_t physical_bytes = 0;
    std::uint64_t page_file_bytes = 0;  // the most that its settings and its disk allow
};

// Facts that only a Windows machine has.
struct WindowsFacts {
    Variables registry_variables;  // what a new terminal would get
    std::vector<DisplayDevice> devices;
    std::string nvidia_smi;
    std::vector<VisualStudio> visual_studios;  // newest first
    std::vector<ToolkitFolders> toolkit_folders;
    std::vector<CudnnDll> cudnn_dlls;
    std::optional<bool> vc_runtime_installed;
    std::optional<Version> vc_runtime_version;
    std::vector<PackageDemands> package_demands;
    std::string store_alias;  // the `python` on Path, if all it does is open the Microsoft Store
    VirtualMemory memory;
};

// NVIDIA's number for a driver that Windows calls 32.0.15.5599: 555.99.
std::optional<Version> nvidia_driver_version(const Version& windows_version);

}  // namespace cudafit
