#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/result.hpp"
#include "core/catalog/builds.hpp"

namespace cudafit::solve {

// One thing that the user asked for, written as pip takes it: "torch==2.3.1", "jax[cuda12]", "cuda".
struct Wish {
    std::string text;    // as pip takes it
    std::string name;    // normalised; empty for an address or a path
    std::string extras;  // "[export]"
    python::VersionRange versions;
    std::string marker;  // what follows ";"
    std::string family;  // the catalog's; empty for what passes through to pip

    // Whether its versions allow this build, which they may name by its variant: "==2.3.1+cu121".
    bool takes(const catalog::Build& build) const;
    // "+cpu", "+rocm6.0".
    bool names_build_without_cuda() const;
};

Result<Wish> parse_wish(std::string_view text);
// The same wish with other versions.
Wish with_versions(Wish wish, std::string_view versions);

}  // namespace cudafit::solve
