#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace cudafit::gpu {

struct CpuRate {
    std::int64_t operations_per_second = 0;
    unsigned threads = 0;
    std::string instructions;  // "AVX2"
    int size = 0;              // of the square product
};

// The FP32 matrix rate of all cores together, warmed up, from a blocked and vectorised product of our own.
// Absent if its result was wrong.
std::optional<CpuRate> measure_cpu_rate();

}  // namespace cudafit::gpu
