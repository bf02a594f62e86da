#pragma once

#include <functional>
#include <string>
#include <vector>

#include "gpu/check.hpp"
#include "gpu/child.hpp"

namespace cudafit::gpu {

struct Progress {
    const Check& check;
    Reading percent;  // absent when the check has only just begun
    Reading temperature_c;
};

// May be called from several threads at once.
using OnProgress = std::function<void(const Progress&)>;

std::vector<Check> plan_for(int ordinal, const std::vector<std::string>& names);
// A copy from each GPU to each other one.
std::vector<Check> peer_plan(const std::string& name, const std::vector<int>& ordinals);

// Has one child process do the checks in order, with the fields of `settings`. The one under way at a hang or crash
// gets that as its outcome, and those that the child never reached are skipped.
std::vector<Check> run_checks(std::vector<Check> plan, Record settings, Child child, const OnProgress& on_progress);

// Has another program, which reports as our own child does, do one check.
Check run_program_check(Check check, const std::vector<std::string>& command, Child child,
                        const OnProgress& on_progress);

}  // namespace cudafit::gpu
