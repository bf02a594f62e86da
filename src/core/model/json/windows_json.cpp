#include "core/model/json/snapshot_json.hpp"

namespace cudafit {

CUDAFIT_JSON_RECORD(DisplayDevice, name, pci_id, driver, problem, source)
CUDAFIT_JSON_RECORD(Toolset, version, compiler, is_default, min_cuda)
CUDAFIT_JSON_RECORD(VisualStudio, name, year, root, vcvarsall, toolsets, customizations, integrated_cuda)
CUDAFIT_JSON_RECORD(ToolkitFolders, root, dlls, msbuild_extensions)
CUDAFIT_JSON_RECORD(CudnnDll, path, toolkit_root, cuda_major, missing_parts, missing_build_files, imports_zlibwapi,
                    zlibwapi, zlibwapi_is_32_bit)
CUDAFIT_JSON_RECORD(PackageDemands, package, environment, toolset, vc_runtime, vc_runtime_version, committed_bytes)
CUDAFIT_JSON_ENUM(VirtualMemory::PageFile, "unknown", "managed", "fixed", "none")
CUDAFIT_JSON_RECORD(VirtualMemory, page_file, physical_bytes, page_file_bytes)
CUDAFIT_JSON_RECORD(WindowsFacts, registry_variables, devices, nvidia_smi, visual_studios, toolkit_folders, cudnn_dlls,
                    vc_runtime_installed, vc_runtime_version, package_demands, store_alias, memory)

}  // namespace cudafit
