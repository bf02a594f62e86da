#include "core/check/checks.hpp"

namespace cudafit::check {

void check_runtime(const Snapshot& /*snapshot*/, Findings& /*findings*/) {}

}  // namespace cudafit::check
