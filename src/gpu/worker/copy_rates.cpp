#include <algorithm>

#include "core/model/driver_errors.hpp"
#include "gpu/worker/checks.hpp"
#include "gpu/worker/patterns.hpp"

namespace cudafit::gpu {
namespace {

constexpr std::size_t largest_copy = 512 * mebibyte;
constexpr std::size_t largest_pageable_copy = 32 * mebibyte;

// The largest power of two, up to `most`, of which two fit in half of the free memory.
std::size_t copy_bytes(Device& device, std::size_t most) {
    const std::size_t room = device.free_memory() / 4;
    std::size_t bytes = most;
    while (bytes > room && bytes > mebibyte) bytes /= 2;
    return bytes;
}

// About 15 ms' worth: a slow link comes with a small host, and must not hold the GPU for long.
std::size_t pinned_copy_bytes(Device& device) {
    const Buffer host = device.allocate_pinned(copy_bytes(device, 4 * mebibyte));
    const Buffer gpu = device.allocate(host.bytes);
    const auto queue = [&] { device.queue_upload(gpu, host); };
    queue();
    const double worth = static_cast<double>(gpu.bytes) * 0.015 / device.seconds_for(queue);
    std::size_t bytes = copy_bytes(device, largest_copy);
    while (static_cast<double>(bytes) > worth && bytes > host.bytes) bytes /= 2;
    return bytes;
}

Buffer pageable_buffer(std::size_t bytes) {
    const auto memory = std::make_shared<std::vector<char>>(bytes);
    return {reinterpret_cast<Address>(memory->data()), bytes, memory};
}

Message copy_size(const Buffer& buffer) { return {"gpu.copy-size", {{"megabytes", buffer.bytes / mebibyte}}}; }

// Without direct access the driver copies through the host.
bool connect_peers(Device& from, Device& to) {
    int possible = 0;
    if (!from.call.attempt(from.cuda.can_access_peer, &possible, from.handle(), to.handle()) || possible == 0)
        return false;
    const int status = from.call.status(from.cuda.enable_peer, to.context(), 0).value_or(-1);
    return status == 0 || status == driver_error::peer_access_already_enabled;
}

enum class PeerCopy { once, timed };

// Copies up to `most` bytes, then checks what arrived.
Check copy_to_peer(Trial& trial, std::size_t most, PeerCopy how) {
    Device& from = trial.device;
    Device& to = *trial.peer;
    const Pattern pattern{.seed = static_cast<unsigned>(from.handle() * 64 + to.handle())};
    const bool direct = connect_peers(from, to);
    const std::size_t fits_source = copy_bytes(from, most);
    to.make_current();
    const Buffer target = to.allocate(copy_bytes(to, fits_source));
    to.poison(target);
    to.synchronize();

    from.make_current();
    const Buffer source = from.allocate(target.bytes);
    write_pattern(from, source, pattern);
    const auto queue = [&] {
        from.call(from.cuda.queue_peer_copy, target.address, to.context(), source.address, from.context(), source.bytes,
                  nullptr);
    };
    std::optional<Timing> timing;
    if (to.ok() && how == PeerCopy::once) queue();
    if (to.ok() && how == PeerCopy::timed) timing = time_on_gpu(trial, queue);
    from.synchronize();

    to.make_current();
    const Check check =
        pattern_outcome(to, target, pattern, Message{direct ? "gpu.peer-direct" : "gpu.peer-through-host"});
    return timing ? timing->rate(check, static_cast<double>(source.bytes)) : check;
}

}  // namespace

Check measure_host_copy(Trial& trial, Direction direction, HostMemory memory) {
    Device& device = trial.device;
    const bool pinned = memory == HostMemory::pinned;
    if (pinned && trial.pinned.bytes == 0) trial.pinned = device.allocate_pinned(pinned_copy_bytes(device));
    const std::size_t pageable_bytes = std::clamp(trial.pinned.bytes, mebibyte, largest_pageable_copy);
    const Buffer host = pinned ? trial.pinned : pageable_buffer(pageable_bytes);
    const Buffer gpu = device.allocate(host.bytes);
    const auto to_gpu = [&] { device.queue_upload(gpu, host); };
    const auto to_host = [&] {
        device.call(device.cuda.queue_download, host.host_pointer(), gpu.address, gpu.bytes, nullptr);
    };

    // The link and the host's memory are shared with other work, so their rate wavers from one copy to the next.
    const double batch_seconds = pinned ? 3 * usual_batch_seconds : usual_batch_seconds;
    // The pattern goes to the host and back; one of the two legs is timed.
    const Pattern pattern{.seed = static_cast<unsigned>(direction)};
    Timing timing;
    write_pattern(device, gpu, pattern);
    if (direction == Direction::to_host) {
        timing = time_on_gpu(trial, to_host, batch_seconds);
        device.poison(gpu);
        to_gpu();
    } else {
        to_host();
        device.poison(gpu);
        timing = time_on_gpu(trial, to_gpu, batch_seconds);
    }
    return timing.rate(pattern_outcome(device, gpu, pattern, copy_size(gpu)), static_cast<double>(gpu.bytes));
}

Check measure_local_copy(Trial& trial) {
    Device& device = trial.device;
    const Buffer source = device.allocate(copy_bytes(device, largest_copy));
    const Buffer target = device.allocate(source.bytes);
    write_pattern(device, source, {});
    device.poison(target);
    const Timing timing = time_on_gpu(
        trial, [&] { device.call(device.cuda.queue_copy, target.address, source.address, source.bytes, nullptr); });
    return timing.rate(pattern_outcome(device, target, {}, copy_size(target)), static_cast<double>(target.bytes));
}

Check test_peer_copy(Trial& trial) { return copy_to_peer(trial, 16 * mebibyte, PeerCopy::once); }
Check measure_peer_copy(Trial& trial) { return copy_to_peer(trial, 128 * mebibyte, PeerCopy::timed); }

// From the launch of an empty kernel until the host knows that it has ended.
Check measure_launch_latency(Trial& trial) {
    using Clock = std::chrono::steady_clock;
    Device& device = trial.device;
    Handle kernel = device.kernel("checks", "do_nothing");
    device.launch(kernel, {});
    if (!device.synchronize()) return {};

    // Called directly, since telling the parent of each call would take longer than the call.
    std::vector<Clock::duration> samples;
    const auto deadline = Clock::now() + std::chrono::milliseconds(20);
    for (auto start = Clock::now(); samples.empty() || start < deadline; start = Clock::now()) {
        const int launched = device.cuda.launch.pointer(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr);
        const int waited = device.cuda.synchronize.pointer();
        samples.push_back(Clock::now() - start);
        if (launched != 0 || waited != 0) break;
    }
    device.launch(kernel, {});
    device.synchronize();
    std::ranges::sort(samples);
    const auto median = std::chrono::duration_cast<std::chrono::nanoseconds>(samples[samples.size() / 2]);
    return {.end = Check::End::passed, .detail = Message{"gpu.launch-and-wait"}, .value = median.count()};
}

}  // namespace cudafit::gpu
