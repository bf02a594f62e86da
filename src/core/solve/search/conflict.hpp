#pragma once

#include <optional>
#include <vector>

#include "core/model/finding.hpp"
#include "core/solve/search/search.hpp"

// Why a problem has no solution with any driver, and the nearest one that has.
namespace cudafit::solve {

// What rules out the driver, or one of the wishes by itself, on the machine as it is.
Verdict first_refusal(const Problem& problem);

// Names a smallest set of facts that cannot hold together. If a wish is ruled out by itself, the set shows why.
Finding conflict_in(Problem problem);

struct Relaxation {
    Problem problem;
    std::vector<Message> changes;  // empty when only versions were changed
};

// Gives up as little as it can, in this order: versions, the Python, the system, a package, a GPU.
std::optional<Relaxation> nearest_solvable(const Problem& problem);

// The wishes for that family, each pinned to the next version outwards from what was asked.
std::vector<Wish> wishes_near(const Wish& wish, const Machine& machine);

}  // namespace cudafit::solve
