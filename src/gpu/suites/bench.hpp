#pragma once

#include "core/model/snapshot.hpp"
#include "gpu/inventory.hpp"
#include "gpu/runner.hpp"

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

struct BenchResults {
    std::vector<Check> measurements;  // by GPU
    std::optional<CpuRate> cpu;

    // Null unless it passed.
    const Check* find(int ordinal, std::string_view name) const;
};

// Measures the GPUs one after another, then the CPU. `baseline` adds the matrix kernel that every card can run.
BenchResults run_bench(const Inventory& inventory, const Snapshot& snapshot, bool baseline,
                       const OnProgress& on_progress);

// The most that the card, or its link, could do in this measurement; absent where that is not known.
Reading peak_for(const Check& measurement, const Card& card);

// A measurement's share of that peak.
std::optional<double> share_of_peak(const Check& measurement, const Card& card);

}  // namespace cudafit::gpu
