#pragma once

#include "core/model/finding.hpp"
#include "gpu/suites/bench.hpp"

// What the outcomes of `devices`, `test` and `bench` mean.
namespace cudafit::gpu {

// The name of a check as people read it; a framework's is its package's.
Message title_of(const Check& check);
// "GPU 0 (GeForce GTX 1060)"
Message title_of(const Card& card);

// For a check that went wrong.
Finding failure_finding(const Check& check, const Card& card);
// Memory errors that the card has counted.
std::optional<Finding> ecc_finding(const Card& card);
// Heat or a power supply that held the clocks down during a check.
std::optional<Finding> throttling_finding(const Check& check, const Card& card);
// Why a card's rates are far below its peaks, if they are.
std::vector<Finding> speed_findings(const BenchResults& results, const Card& card);

}  // namespace cudafit::gpu
