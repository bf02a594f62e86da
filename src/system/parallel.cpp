#include "system/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

#include "system/limits.hpp"

namespace cudafit {

void for_each_index(std::size_t count, const std::function<void(std::size_t)>& work, std::size_t threads) {
    if (threads == 0) threads = std::thread::hardware_concurrency();
    // A thread reserves addresses for its stack and its own heap, which must not leave the work without any.
    constexpr std::uint64_t addresses_each = std::uint64_t{256} << 20;
    if (const auto limit = address_space_limit())
        threads = std::min(threads, static_cast<std::size_t>(limit->bytes / addresses_each));
    std::atomic<std::size_t> next = 0;
    const auto drain = [&] {
        for (std::size_t index = next++; index < count; index = next++) work(index);
    };
    std::vector<std::future<void>> workers;
    for (std::size_t started = 1; started < std::min(threads, count); ++started) {
        workers.push_back(std::async(std::launch::async | std::launch::deferred, drain));
    }
    drain();
    for (auto& worker : workers) worker.get();
}

}  // namespace cudafit
