#pragma once

#include <deque>
#include <vector>

#include "core/report/document.hpp"
#include "gpu/suites/bench.hpp"

// What `devices`, `test` and `bench` show before their findings.
namespace cudafit::report {

Document devices_document(const gpu::Inventory& inventory);
Document checks_document(const gpu::Inventory& inventory, const std::vector<gpu::Check>& checks);
Document bench_document(const gpu::Inventory& inventory, const gpu::BenchResults& results);

// The live view of `devices --watch`. Cards are numbered as nvidia-smi numbers them.
class WatchView {
public:
    void remember(const gpu::Inventory& now);

    // Bars and recent history for memory, load and temperature, then the other readings.
    Document screen(std::size_t width) const;
    // One line a card, for a log or a console that cannot be redrawn.
    Document lines() const;

private:
    std::deque<std::vector<gpu::Card>> history_;
};

}  // namespace cudafit::report
