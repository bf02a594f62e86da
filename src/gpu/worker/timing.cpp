#include <algorithm>

#include "gpu/worker/checks.hpp"

namespace cudafit::gpu {

Check Timing::rate(Check check, double amount) const {
    if (check.passed()) check.value = static_cast<std::int64_t>(amount / seconds);
    check.readings = readings;
    return check;
}

Timing time_on_gpu(Trial& trial, const std::function<void()>& queue, double batch_seconds) {
    constexpr double longest_batch = 16;
    constexpr double short_run_seconds = 0.005;
    Device& device = trial.device;
    const double once = device.seconds_for(queue);
    const int runs = static_cast<int>(std::clamp(batch_seconds / once, 1.0, longest_batch));
    const auto batch = [&] {
        for (int run = 0; run < runs; ++run) queue();
    };

    Timing timing;
    std::array<double, 3> samples{};
    for (double& sample : samples) {
        // With a run already in the queue, the time that submitting takes does not show.
        if (once < short_run_seconds) queue();
        const auto read_sensors = [&] { timing.readings = trial.read_sensors(); };
        sample = device.seconds_for(batch, &sample == &samples.back() ? read_sensors : std::function<void()>{});
    }
    std::ranges::sort(samples);
    timing.seconds = samples[1] / runs;
    return timing;
}

}  // namespace cudafit::gpu
