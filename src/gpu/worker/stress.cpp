#include <algorithm>
#include <bit>
#include <cmath>

#include "gpu/worker/patterns.hpp"
#include "gpu/worker/product.hpp"

namespace cudafit::gpu {
namespace {

// A card throttles long before this. One that gets here is not being cooled, and would soon switch itself off.
bool is_too_hot(const Readings& readings) {
    constexpr int margin = 2;
    constexpr int usual_shutdown = 102;
    return readings.temperature_c >= readings.shutdown_temperature_c.value_or(usual_shutdown) - margin;
}

// Keeps the hottest moment, and every reason for throttling that was seen.
void keep_worst(Readings& worst, const Readings& now) {
    const Reading reasons = worst.throttle_mask;
    if (now.temperature_c >= worst.temperature_c) worst = now;
    if (now.throttle_mask) worst.throttle_mask = *now.throttle_mask | reasons.value_or(0);
}

// A product of exact data passes the host's check, which shows the kernel right. The load then runs on full-precision
// data, which draws more power.
Check verify_kernel(Device& device, const Multiply& multiply, int size) {
    Product exact(device, size, size, size, {.bits = exact_bits});
    multiply(exact);
    return exact.check_exactly();
}

}  // namespace

// Every product is compared, bit for bit, with the first, which is compared with the host's.
Check test_under_stress(Trial& trial) {
    using Clock = std::chrono::steady_clock;
    Device& device = trial.device;
    const Multiply multiply = own_kernel(device, KernelChoice::best);
    const int size = fitting_size(device, multiply, {}, 4096);
    if (Check check = verify_kernel(device, multiply, size); !check.passed()) return check;

    Product product(device, size, size, size, {});
    const double once = device.seconds_for([&] { multiply(product); });
    if (Check check = product.check_samples(32); !check.passed()) return check;
    const Buffer first = device.allocate(product.c.bytes);
    device.call(device.cuda.queue_copy, first.address, product.c.address, first.bytes, nullptr);

    MismatchCounter counter(device);
    const int batch = static_cast<int>(std::clamp(0.2 / once, 1.0, 64.0));
    const auto duration = static_cast<double>(trial.job.number("seconds").value_or(1));
    const auto start = Clock::now();
    Check check = Check::pass();
    Readings worst;
    std::int64_t products = 0;
    double elapsed = 0;
    while (elapsed < duration && check.passed() && device.ok()) {
        for (int run = 0; run < batch; ++run, ++products) {
            device.poison(product.c);
            multiply(product);
            counter.compare(product.c, first);
        }
        device.call.attempt(device.cuda.query_stream, nullptr);
        const Readings now = trial.read_sensors();
        keep_worst(worst, now);
        if (const Mismatches wrong = counter.take(); wrong.count > 0) {
            check = wrong_element(wrong.index / product.stride, wrong.index % product.stride,
                                  std::bit_cast<float>(wrong.found), std::bit_cast<float>(wrong.expected));
        } else if (is_too_hot(now)) {
            check = Check::ended(Check::End::overheated, {"gpu.stopped-hot", {{"temperature", *now.temperature_c}}});
        }
        elapsed = std::chrono::duration<double>(Clock::now() - start).count();
        report_progress(std::min(elapsed / duration, 1.0), now.temperature_c);
    }
    check.readings = worst;
    if (!check.passed()) return check;
    check.value = static_cast<std::int64_t>(static_cast<double>(products) * product.operations() / elapsed);
    check.detail = {"gpu.stressed", {{"count", products}, {"seconds", std::lround(elapsed)}}};
    return check;
}

}  // namespace cudafit::gpu
