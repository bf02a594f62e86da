#pragma once

#include <functional>

#include "core/report/document.hpp"

namespace cudafit::report {

// Decides the mark at the start of each line of `check`.
struct Marks {
    using Concern = std::function<bool(const Finding&)>;

    std::vector<Finding> faults;  // errors and warnings, consequences among them
    std::vector<Finding> doubts;  // ignored faults, and what the tables cannot vouch for
    bool undecided = false;

    static Marks of(const Diagnosis& diagnosis, const std::vector<Finding>& ignored = {});

    // Only the findings of one environment, so that time does not grow with environments times packages times findings.
    Marks within(const std::string& environment) const;
    // That of the worst fault which concerns the line; else `otherwise`, though no tick where there is a doubt.
    Tone tone(const Concern& concerns, Tone otherwise) const;
    // For a line in which nothing was found wrong.
    Tone sound() const { return undecided ? Tone::unknown : Tone::good; }
};

}  // namespace cudafit::report
