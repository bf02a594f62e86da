#include "gpu/worker/device.hpp"

#include <fmt/format.h>

#include "core/base/data_files.hpp"
#include "core/base/strings.hpp"

namespace cudafit::gpu {

const catalog::Table& device_attributes() {
    static const catalog::Table attributes(asset("device_attributes.tsv"));
    return attributes;
}

Device::Device(const Cuda& driver, int ordinal) : cuda(driver), call(ordinal), device_(ordinal) {
    if (cuda.device) call(cuda.device, &device_, ordinal);
}

std::optional<int> Device::property(std::string_view name) {
    const auto* row = device_attributes().find("name", name);
    int value = 0;
    const bool known = row != nullptr && call.attempt(cuda.attribute, &value, *row->number("number"), device_);
    return known ? std::optional(value) : std::nullopt;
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
bool Device::make_current() {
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
