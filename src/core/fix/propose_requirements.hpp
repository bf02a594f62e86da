#pragma once

#include <optional>

#include "core/fix/verify.hpp"

namespace cudafit::fix {

// For a package that is missing or in conflict and that any index has: the release that all its users accept, or else
// another release of the one that asks too much. Nothing for one that the planner chooses.
std::optional<Fix> requirement_fix(Verifier& verifier);

}  // namespace cudafit::fix
