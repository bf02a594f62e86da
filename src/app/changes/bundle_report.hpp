#pragma once

#include <string>
#include <vector>

#include "apply/bundle/bundling.hpp"
#include "core/report/page.hpp"

namespace cudafit::report {

// The packages, the toolkit and the installers, with their sizes where those are known.
void write_bundle_contents(Page& page, const apply::BundleOrder& order);
// The prerequisites that a person must fetch while there is a network.
void write_missing_prerequisites(Page& page, const apply::Bundle& bundle);

// The text of a bundle's README, for the target's shell. `by_hand` are the plan's stages that cudafit does not do.
std::string bundle_instructions(const Style& style, const apply::Bundle& bundle, const std::vector<Fix>& by_hand);

// "Python 3.8.10", "NVIDIA driver 474.44".
Message prerequisite_label(const apply::Prerequisite& prerequisite);

}  // namespace cudafit::report
