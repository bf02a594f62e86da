#pragma once

#include <vector>

#include "apply/bundle/bundling.hpp"
#include "core/report/document.hpp"

namespace cudafit::app {

// The packages, the toolkit and the installers, with their sizes where those are known.
void add_contents(report::Document& document, const apply::BundleContents& contents);
// The prerequisites that a person must fetch while there is a network.
void add_missing_prerequisites(report::Document& document, const apply::Bundle& bundle);
// `by_hand` are the plan's stages that cudafit does not do.
report::Document readme_of(const apply::Bundle& bundle, const std::vector<Fix>& by_hand);

// "Python 3.8.10", "NVIDIA driver 474.44".
Message prerequisite_label(const apply::Prerequisite& prerequisite);

}  // namespace cudafit::app
