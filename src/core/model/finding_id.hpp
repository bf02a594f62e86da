#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The registry of finding ids. An id is its enumerator with hyphens, and stays for good once it is released.
namespace cudafit {

#define CUDAFIT_FINDING_IDS(...)          \
    enum class FindingId { __VA_ARGS__ }; \
    inline constexpr std::string_view finding_enumerators = #__VA_ARGS__;

CUDAFIT_FINDING_IDS(
    unrecognised, arch_list_mismatch, arch_list_unset, arch_not_in_toolkit, build_isolation, built_for_family,
    companion_version_mismatch, compiled_at_load, component_missing, container_without_gpu, cpu_only_build,
    cuda_used_before_fork, cudnn_incomplete, cudnn_misplaced, cudnn_not_on_path, cudnn_unavailable,
    cudnn_version_mismatch, device_permission_denied, devices_hidden, disk_full, download_corrupt, driver_assumed,
    driver_crashed, driver_failed, driver_hung, driver_library_mismatch, driver_missing, driver_needs_reload,
    driver_stub_loaded, driver_too_new_for_gpu, driver_too_old, driver_update, extension_abi_mismatch,
    fabric_manager_missing, forward_compat_in_use, forward_compat_unsupported, framework_test_failed, glibc_too_old,
    gpu_busy, gpu_device_stopped, gpu_fault, gpu_memory_errors, gpu_nan_result, gpu_not_initialised, gpu_overheating,
    gpu_passed_through, gpu_slow, gpu_test_failed, gpu_throttled, gpu_too_new_for_build, gpu_too_old_for_build,
    gpu_unknown, gpu_wrong_result, harmless, host_compiler_missing, host_compiler_unsupported, index_unreachable,
    input_unreadable, installer_failed, installer_not_bundled, jit_disabled, jit_forced, kernel_bug,
    kernel_module_unsuitable, kernel_timeout, last_supported_versions, launch_blocking, library_corrupt,
    library_missing, library_needs_preload, library_shadowed, library_test_failed, library_too_old,
    minor_version_compatibility, no_gpu, no_plan, non_ascii_folder, not_bundled, nouveau_loaded, numpy_abi_mismatch,
    nvcc_test_failed, nvidia_smi_not_on_path, older_checkout, other_toolkit_chosen, out_of_memory, packages_conflict,
    pagefile_too_small, pcie_link_narrow, program_crashed, program_hung, ptx_compilation_disabled,
    ptx_too_new_for_driver, python_32_bit, python_package_conflict, python_store_alias, samples_missing, source_only,
    stubs_on_library_path, tensor_on_wrong_device, terminal_outdated, test_kernel_failed, toolkit_assumed,
    toolkit_dlls_not_on_path, toolkit_framework_mismatch, toolkit_minor_differs, toolkit_missing, toolkit_not_on_path,
    toolkit_path_order, toolkit_selection_conflict, toolkit_too_new_for_gpu, toolkit_too_new_for_system,
    toolkit_too_old_for_gpu, torch_assumed, torch_unknown, undecided, untested, usage, variable_ignored,
    variable_invalid, vc_runtime_missing, vc_runtime_too_old, version_unknown, versions_differ_harmlessly,
    vs_integration_missing, wheel_platform_mismatch, wsl_driver_installed)

const std::string& name_of(FindingId id);
std::optional<FindingId> finding_named(std::string_view name);
std::vector<FindingId> all_finding_ids();

}  // namespace cudafit
