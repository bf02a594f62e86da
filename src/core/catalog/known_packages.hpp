#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/base/version.hpp"

namespace cudafit::catalog {

// A Python package that `check` knows by name.
struct KnownPackage {
    // What a build without CUDA means. `fault_if_alone`: it often comes as a dependency of something else.
    enum class CpuBuild { harmless, usual, fault_if_alone, fault };

    std::string name;     // may end in "*"
    std::string project;  // the distributions of one project install the same files
    bool is_framework = false;
    std::string companion_of;  // the package whose release it is built against
    CpuBuild cpu_build = CpuBuild::harmless;
    std::optional<Version> numpy_2_since;  // the first wheel that loads under NumPy 2, where builds/ does not say
    bool native_optional = false;          // it works when none of its libraries loads
};

// By normalised name; null for any other package.
const KnownPackage* known_package(std::string_view name);
bool works_without_native_code(std::string_view name);

}  // namespace cudafit::catalog
