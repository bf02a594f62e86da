#pragma once

#include <cstddef>
#include <functional>
#include <vector>

namespace cudafit {

// Calls work(0) to work(count - 1) on up to `threads` threads (0: one a core), and returns when all are done.
void for_each_index(std::size_t count, const std::function<void(std::size_t)>& work, std::size_t threads = 0);

// What `function` gives for each value, in their order.
template <class Value, class Function>
auto mapped_in_parallel(const std::vector<Value>& values, Function function, std::size_t threads = 0) {
    std::vector<std::invoke_result_t<Function&, const Value&>> results(values.size());
    const auto work = [&](std::size_t index) { results[index] = function(values[index]); };
    for_each_index(values.size(), work, threads);
    return results;
}

}  // namespace cudafit
