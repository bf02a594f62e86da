#pragma once

#include <cstddef>
#include <functional>

namespace cudafit {

// Calls work(0) to work(count - 1) on up to `threads` threads (0: one a core), and returns when all are done.
void for_each_index(std::size_t count, const std::function<void(std::size_t)>& work, std::size_t threads = 0);

}  // namespace cudafit
