#pragma once

#include <string_view>

#include "core/model/system.hpp"

namespace cudafit::solve {

// Whether a requirement's environment marker (PEP 508) holds on the target, which need not be this machine.
// A marker that is empty, malformed or about something unknown holds.
bool marker_holds(std::string_view marker, const System& system, const Version& python);

}  // namespace cudafit::solve
