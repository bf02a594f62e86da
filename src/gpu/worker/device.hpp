#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/catalog/table.hpp"
#include "core/model/capability.hpp"
#include "gpu/worker/cuda.hpp"

namespace cudafit::gpu {

inline constexpr std::size_t mebibyte = std::size_t{1} << 20;

// Memory on the GPU or pinned on the host, freed with its last copy.
struct Buffer {
    Address address = 0;
    std::size_t bytes = 0;
    std::shared_ptr<void> owner;

    unsigned words() const { return static_cast<unsigned>(bytes / sizeof(unsigned)); }
    void* host_pointer() const { return reinterpret_cast<void*>(address); }
};

struct Grid {
    unsigned blocks = 1;
    unsigned threads = 1;
    unsigned shared_bytes = 0;
};

// One GPU, used from one thread. Once a call has failed the rest do nothing, and `call.failure()` says which it was.
class Device {
public:
    // Needs cuInit to have succeeded.
    Device(const Cuda& driver, int ordinal);
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;

    bool ok() const { return !call.failure(); }
    int handle() const { return device_; }
    // By the names of device_attributes().
    std::optional<int> property(std::string_view name);
    std::optional<Capability> capability();
    // "GPU-..." and "0000:01:00.0"; empty if the driver does not say.
    std::string uuid();
    std::string pci_address();

    // Creates the context on first use, and makes it this thread's.
    bool make_current();
    Handle context() const { return context_; }
    bool synchronize() { return call(cuda.synchronize); }

    std::size_t free_memory();
    Buffer allocate(std::size_t bytes);
    Buffer allocate_pinned(std::size_t bytes);
    template <class Value>
    Buffer upload(const std::vector<Value>& values) {
        Buffer buffer = allocate(values.size() * sizeof(Value));
        call(cuda.upload, buffer.address, values.data(), buffer.bytes);
        return buffer;
    }
    template <class Value>
    std::vector<Value> download(Address address, std::size_t count) {
        std::vector<Value> values(count);
        call(cuda.download, values.data(), address, count * sizeof(Value));
        return values;
    }
    void queue_upload(const Buffer& gpu, const Buffer& host) {
        call(cuda.queue_upload, gpu.address, host.host_pointer(), gpu.bytes, nullptr);
    }
    // Sets every bit, which is a NaN in any format, so that what a kernel leaves unwritten cannot pass.
    void poison(const Buffer& buffer) { call(cuda.fill_words, buffer.address, ~0U, buffer.words()); }

    // Has the driver compile assets/kernels/MODULE.ptx on first use.
    Handle kernel(const std::string& module, const char* name);
    const std::string& compiler_log() const { return compiler_log_; }
    // Fills the GPU, for kernels that stride over their elements.
    Grid whole_grid();
    template <class... Arguments>
    void launch(Handle function, Grid grid, Arguments... arguments) {
        std::array<void*, sizeof...(Arguments) + 1> pointers{&arguments...};
        call(cuda.launch, function, grid.blocks, 1, 1, grid.threads, 1, 1, grid.shared_bytes, nullptr, pointers.data(),
             nullptr);
    }

    // The GPU's own time for what `queue` submits. `meanwhile` runs while the GPU is at it.
    double seconds_for(const std::function<void()>& queue, const std::function<void()>& meanwhile = {});

    const Cuda& cuda;
    Caller call;

private:
    Handle compile(const std::string& module);

    int device_ = 0;
    Handle context_ = nullptr;
    std::map<std::string, Handle> modules_;
    std::string compiler_log_;
    std::array<Handle, 2> events_{};
    unsigned multiprocessors_ = 0;
};

const catalog::Table& device_attributes();

}  // namespace cudafit::gpu
