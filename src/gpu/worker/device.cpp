#include "gpu/worker/device.hpp"

#include <fmt/format.h>

#include "core/base/data_files.hpp"
#include "core/base/strings.hpp"

namespace cudafit::gpu {

const std::vector<PropertyAttribute>& property_attributes() {
    static const std::vector<PropertyAttribute> attributes{
        {"capability_major", 75},
        {"capability_minor", 76},
        {"multiprocessors", 16},
        {"clock_khz", 13},
        {"memory_clock_khz", 36},
        {"memory_bus_bits", 37},
        {"l2_cache_bytes", 38},
        {"texture_1d_width", 21},
        {"texture_2d_width", 22},
        {"texture_2d_height", 23},
        {"texture_3d_width", 24},
        {"texture_3d_height", 25},
        {"texture_3d_depth", 26},
        {"layered_1d_width", 42},
        {"layered_1d_layers", 43},
        {"layered_2d_width", 27},
        {"layered_2d_height", 28},
        {"layered_2d_layers", 29},
        {"constant_memory_bytes", 9},
        {"shared_memory_per_block_bytes", 8},
        {"shared_memory_opt_in_bytes", 97},
        {"shared_memory_per_multiprocessor_bytes", 81},
        {"registers_per_block", 12},
        {"warp_size", 10},
        {"threads_per_multiprocessor", 39},
        {"threads_per_block", 1},
        {"block_x", 2},
        {"block_y", 3},
        {"block_z", 4},
        {"grid_x", 5},
        {"grid_y", 6},
        {"grid_z", 7},
        {"memory_pitch_bytes", 11},
        {"texture_alignment_bytes", 14},
        {"surface_alignment_bytes", 30},
        {"concurrent_copy", 15},
        {"copy_engines", 40},
        {"concurrent_kernels", 31},
        {"kernel_time_limit", 17},
        {"integrated", 18},
        {"maps_host_memory", 19},
        {"ecc_enabled", 32},
        {"tcc_driver", 35},
        {"unified_addressing", 41},
        {"managed_memory", 83},
        {"compute_preemption", 90},
        {"cooperative_launch", 95},
        {"multi_device_cooperative_launch", 96},
        {"pci_domain", 50},
        {"pci_bus", 33},
        {"pci_device", 34},
        {"compute_mode", 20},
        {"fp32_to_fp64_ratio", 87},
    };
    return attributes;
}

Device::Device(const Cuda& driver, int ordinal) : cuda(driver), call(ordinal), device_(ordinal) {
    if (cuda.device) call(cuda.device, &device_, ordinal);
}

std::optional<int> Device::attribute(int number) {
    int value = 0;
    return call.attempt(cuda.attribute, &value, number, device_) ? std::optional(value) : std::nullopt;
}

std::optional<int> Device::property(std::string_view name) {
    const auto found = std::ranges::find(property_attributes(), name, &PropertyAttribute::name);
    return found == property_attributes().end() ? std::nullopt : attribute(found->number);
}

std::optional<Capability> Device::capability() {
    Capability found{property("capability_major").value_or(0), property("capability_minor").value_or(0)};
    if (found.major == 0) call.attempt(cuda.capability, &found.major, &found.minor, device_);
    return found.major == 0 ? std::nullopt : std::optional(found);
}

std::string Device::uuid() {
    std::array<unsigned char, 16> bytes{};
    if (!call.attempt(cuda.device_uuid, bytes.data(), device_)) return "";
    std::string text = "GPU";
    for (std::size_t index = 0; index < bytes.size(); ++index) {
        text += fmt::format("{}{:02x}", is_among(index, std::array{0U, 4U, 6U, 8U, 10U}) ? "-" : "", bytes.at(index));
    }
    return text;
}

std::string Device::pci_address() {
    const auto bus = property("pci_bus");
    const auto slot = property("pci_device");
    return bus && slot ? fmt::format("{:04x}:{:02x}:{:02x}.0", property("pci_domain").value_or(0), *bus, *slot) : "";
}

// The primary context, from CUDA 7 on, is the one that cuBLAS and cuDNN share.
bool Device::enter() {
    if (context_ != nullptr) return call(cuda.set_context, context_);
    if (!cuda.retain_primary_context || !cuda.set_context) return call(cuda.create_context, &context_, 0, device_);
    return call(cuda.retain_primary_context, &context_, device_) && call(cuda.set_context, context_);
}

std::size_t Device::free_memory() {
    std::size_t free = 0;
    std::size_t total = 0;
    call(cuda.memory_info, &free, &total);
    return free;
}

Buffer Device::allocate(std::size_t bytes) {
    Address address = 0;
    if (!call(cuda.allocate, &address, bytes)) return {};
    return {address, bytes, {nullptr, [this, address](void*) { call.attempt(cuda.free, address); }}};
}

Buffer Device::allocate_pinned(std::size_t bytes) {
    void* pointer = nullptr;
    if (!call(cuda.allocate_pinned, &pointer, bytes, 0)) return {};
    const auto release = [this](void* pinned) { call.attempt(cuda.free_pinned, pinned); };
    return {reinterpret_cast<Address>(pointer), bytes, {pointer, release}};
}

Handle Device::compile(const std::string& module) {
    constexpr int error_log_option = 5;
    constexpr int error_log_size_option = 6;
    const char* ptx = asset("kernels/" + module + ".ptx").data();
    std::array<char, 2048> log{};
    std::array options{error_log_option, error_log_size_option};
    std::array<void*, 2> values{log.data(), reinterpret_cast<void*>(log.size() - 1)};
    Handle loaded = nullptr;
    if (cuda.load_module_logged) {
        call(cuda.load_module_logged, &loaded, ptx, options.size(), options.data(), values.data());
    } else {
        call(cuda.load_module, &loaded, ptx);
    }
    compiler_log_ += trim(log.data());
    return loaded;
}

Handle Device::kernel(const std::string& module, const char* name) {
    Handle& loaded = modules_[module];
    if (loaded == nullptr) loaded = compile(module);
    Handle function = nullptr;
    call(cuda.find_function, &function, loaded, name);
    return function;
}

Grid Device::whole_grid() {
    if (multiprocessors_ == 0) multiprocessors_ = static_cast<unsigned>(property("multiprocessors").value_or(1));
    return {.blocks = std::max(multiprocessors_, 1U) * 8, .threads = 256};
}

double Device::seconds_for(const std::function<void()>& queue, const std::function<void()>& meanwhile) {
    for (Handle& event : events_) {
        if (event == nullptr) call(cuda.create_event, &event, 0);
    }
    call(cuda.record_event, events_[0], nullptr);
    queue();
    call(cuda.record_event, events_[1], nullptr);
    if (meanwhile) {
        // Windows holds queued work back until something asks about it.
        call.attempt(cuda.query_stream, nullptr);
        meanwhile();
    }
    synchronize();
    float milliseconds = 0;
    call(cuda.elapsed_time, &milliseconds, events_[0], events_[1]);
    constexpr double resolution = 1e-6;
    return std::max(milliseconds / 1e3, resolution);
}

}  // namespace cudafit::gpu
