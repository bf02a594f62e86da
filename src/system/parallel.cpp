#include "system/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

namespace cudafit {

void for_each_index(std::size_t count, const std::function<void(std::size_t)>& work, std::size_t threads) {
    if (threads == 0) threads = std::thread::hardware_concurrency();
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
