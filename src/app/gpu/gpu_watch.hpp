#pragma once

#include <deque>
#include <vector>

#include "core/report/page.hpp"
#include "gpu/inventory.hpp"

namespace cudafit::report {

// The live view of `devices --watch`. Cards are numbered as nvidia-smi numbers them.
class WatchView {
public:
    void remember(const gpu::Inventory& now);

    // A whole screen: bars and recent history for memory, load and temperature, then the other readings.
    void write_screen(Page& page) const;
    // One line a card, for a log or a console that cannot be redrawn.
    void write_lines(Page& page) const;

private:
    std::deque<std::vector<gpu::Card>> history_;
};

}  // namespace cudafit::report
