#pragma once

#include "core/catalog/builds.hpp"

// Needs that are only stated: by a program in its own words, or by the name of what pip was asked for.
namespace cudafit::compat {

// Whether a driver, toolkit or cuDNN is at least `floor`, as far as its version is given.
inline bool reaches(const Version& found, const Version& floor) { return found >= floor.first(found.size()); }

// Before CUDA 11, kernels compiled by one release could not be launched by the runtime of another.
inline bool runtimes_clash(const Version& one, const Version& other) {
    return one != other && std::min(one, other).major() < 11;
}

inline bool has_wheel_for(const catalog::Build& build, const Version& python) {
    return python.first(2) >= build.first_python && python.first(2) <= build.last_python;
}

}  // namespace cudafit::compat
