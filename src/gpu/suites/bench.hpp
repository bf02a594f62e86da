#pragma once

#include "core/model/snapshot.hpp"
#include "gpu/inventory.hpp"
#include "gpu/runner.hpp"
#include "gpu/suites/cpu_rate.hpp"

namespace cudafit::gpu {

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
