#pragma once

#include "apply/resolving/uv.hpp"

namespace cudafit::apply {

inline const Version usual_glibc{2, 28};

// The packages of a pylock.toml that uv wrote for this target, each with the file that pip would choose.
Result<std::vector<ResolvedPackage>> read_lock(const std::string& path, const System& target);

}  // namespace cudafit::apply
