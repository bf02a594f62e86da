#pragma once

// The error numbers that cudafit acts on, from cuda.h and nvml.h.
namespace cudafit::driver_error {

inline constexpr int out_of_memory = 2;
inline constexpr int stub_library = 34;
inline constexpr int device_unavailable = 46;
inline constexpr int no_device = 100;
inline constexpr int jit_compiler_not_found = 221;
inline constexpr int jit_compilation_disabled = 223;
inline constexpr int peer_access_already_enabled = 704;
inline constexpr int system_not_ready = 802;
inline constexpr int system_driver_mismatch = 803;
inline constexpr int compat_not_supported = 804;

inline constexpr int nvml_timeout = 10;
inline constexpr int nvml_version_mismatch = 18;
inline constexpr int nvml_unknown = 999;

}  // namespace cudafit::driver_error
