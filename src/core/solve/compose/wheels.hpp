#pragma once

#include <string>
#include <vector>

#include "core/model/plan.hpp"
#include "core/solve/search/search.hpp"

// An extension's ready-made wheel as a package of a plan.
namespace cudafit::solve {

// With its exact address for the selection's torch. Of a wheel on PyPI that was not asked for by version, the range
// of the releases that would do as well.
PlannedPackage wheel_package(const Offer& offer, const Problem& problem, const Selection& selection,
                             const Version& python);

// The companions of torch that the wheel pins, in torch's variant. Those that the tables lack are left to pip.
std::vector<const catalog::Build*> pinned_companions(const Offer& offer, const Selection& selection);

}  // namespace cudafit::solve
