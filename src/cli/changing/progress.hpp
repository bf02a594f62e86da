#pragma once

#include <memory>

#include "apply/observer.hpp"
#include "core/report/page.hpp"

namespace cudafit::cli {

// Shows downloading and unpacking on standard error: one line that is redrawn on a screen, and a line for each
// tenth in a log. The line is cleared when this goes.
class Progress {
public:
    explicit Progress(const report::Style& style);
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress();

    // Valid while this lives.
    const apply::Observer& observer() const { return observer_; }

private:
    class Display;
    std::unique_ptr<Display> display_;
    apply::Observer observer_;
};

}  // namespace cudafit::cli
