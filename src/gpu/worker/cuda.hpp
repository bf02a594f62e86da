#pragma once

#include <cstddef>
#include <cstdint>

#include "gpu/worker/calls.hpp"
#include "system/environment.hpp"

namespace cudafit::gpu {

using Handle = void*;  // a context, module, function, stream or event
using Address = std::uint64_t;

// The part of the CUDA driver API that cudafit calls, from its documentation.
struct Cuda {
    static Result<DynamicLibrary> load() { return load_library({on_windows ? "nvcuda.dll" : "libcuda.so.1"}); }

    DynamicLibrary library;

    Function<unsigned> init{library, "cuInit"};
    Function<int*> version{library, "cuDriverGetVersion"};
    Function<int, const char**> error_name{library, "cuGetErrorName"};
    Function<int*> device_count{library, "cuDeviceGetCount"};
    Function<int*, int> device{library, "cuDeviceGet"};
    Function<char*, int, int> device_name{library, "cuDeviceGetName"};
    // The first version gives the card's UUID, as NVML does, where the second gives a MIG instance's.
    Function<unsigned char*, int> device_uuid{library, "cuDeviceGetUuid", {"", "_v2"}};
    Function<std::size_t*, int> total_memory{library, "cuDeviceTotalMem", {"_v2", ""}};
    Function<int*, int, int> attribute{library, "cuDeviceGetAttribute"};
    Function<int*, int*, int> capability{library, "cuDeviceComputeCapability"};
    Function<int*, int, int> can_access_peer{library, "cuDeviceCanAccessPeer"};

    Function<Handle*, int> retain_primary_context{library, "cuDevicePrimaryCtxRetain"};
    // Versions after the second take other arguments.
    Function<Handle*, unsigned, int> create_context{library, "cuCtxCreate", {"_v2", ""}};
    Function<Handle> set_context{library, "cuCtxSetCurrent"};
    Function<> synchronize{library, "cuCtxSynchronize"};
    Function<Handle, unsigned> enable_peer{library, "cuCtxEnablePeerAccess"};

    Function<Handle*, const void*, unsigned, int*, void**> load_module_logged{library, "cuModuleLoadDataEx"};
    Function<Handle*, const void*> load_module{library, "cuModuleLoadData"};
    Function<Handle*, Handle, const char*> find_function{library, "cuModuleGetFunction"};
    Function<Handle, int, int> set_function_attribute{library, "cuFuncSetAttribute"};
    Function<Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle, void**, void**>
        launch{library, "cuLaunchKernel"};

    Function<std::size_t*, std::size_t*> memory_info{library, "cuMemGetInfo", {"_v2", ""}};
    Function<Address*, std::size_t> allocate{library, "cuMemAlloc", {"_v2", ""}};
    Function<Address> free{library, "cuMemFree", {"_v2", ""}};
    Function<void**, std::size_t, unsigned> allocate_pinned{library, "cuMemHostAlloc"};
    Function<void*> free_pinned{library, "cuMemFreeHost"};
    Function<Address, unsigned, std::size_t> fill_words{library, "cuMemsetD32", {"_v2", ""}};
    Function<Address, const void*, std::size_t> upload{library, "cuMemcpyHtoD", {"_v2", ""}};
    Function<void*, Address, std::size_t> download{library, "cuMemcpyDtoH", {"_v2", ""}};
    Function<Address, const void*, std::size_t, Handle> queue_upload{library, "cuMemcpyHtoDAsync", {"_v2", ""}};
    Function<void*, Address, std::size_t, Handle> queue_download{library, "cuMemcpyDtoHAsync", {"_v2", ""}};
    Function<Address, Address, std::size_t, Handle> queue_copy{library, "cuMemcpyDtoDAsync", {"_v2", ""}};
    Function<Address, Handle, Address, Handle, std::size_t, Handle> queue_peer_copy{library, "cuMemcpyPeerAsync"};

    Function<Handle> query_stream{library, "cuStreamQuery"};
    Function<Handle*, unsigned> create_event{library, "cuEventCreate"};
    Function<Handle, Handle> record_event{library, "cuEventRecord"};
    Function<float*, Handle, Handle> elapsed_time{library, "cuEventElapsedTime", {"_v2", ""}};
};

}  // namespace cudafit::gpu
