#pragma once

#include <optional>

#include "core/solve/search/offers.hpp"

// What keeps two offers out of one environment.
namespace cudafit::solve {

// If either is torch, it must be `earlier`.
bool can_share(const Offer& earlier, const Offer& later);
// The same in either order, with the reason.
std::optional<Verdict> clash_between(const Offer& one, const Offer& other);

std::optional<Verdict> numpy_clash(const Offer& offer, const python::VersionRange& numpy);
bool allows_numpy_2(const python::VersionRange& numpy);

const python::VersionRange& torch_range_of(const Offer& offer);
bool compiles_against_torch(const Offer& offer);
ToolkitSet toolkits_of_major(const Version& cuda);

// Those for which some NumPy of the range has wheels; all, if the range is beyond the tables.
PythonSet pythons_for_numpy(const python::VersionRange& numpy);

}  // namespace cudafit::solve
