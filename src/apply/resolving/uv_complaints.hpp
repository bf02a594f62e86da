#pragma once

#include "core/solve/whole/resolver.hpp"

// What uv says when it finds no set.
namespace cudafit::apply {

// The source package whose metadata it would have had to build.
std::optional<ResolvedRelease> source_it_would_build(const std::string& complaint);
// Nothing if it failed for another reason than that the set has no solution.
std::optional<solve::Resolution> conflict_told_by(const std::string& complaint);

}  // namespace cudafit::apply
