#pragma once

#include <string>
#include <string_view>

#include "core/base/result.hpp"
#include "core/catalog/builds.hpp"

namespace cudafit::solve {

// One thing that the user asked for, written as pip takes it: "torch==2.3.1", "jax[cuda12]", "cuda".
struct Wish {
    std::string text;    // as pip takes it
    std::string name;    // normalised; empty for an address that does not tell it
    std::string extras;  // "[export]"
    python::VersionRange versions;
    std::string marker;   // what follows ";"
    std::string family;   // the catalog's; empty for what passes through to pip
    std::string address;  // the URL or path that it must come from
    bool applies = true;  // false: its marker does not hold, so pip will skip it

    // Whether its versions allow this build, which they may name by its variant: "==2.3.1+cu121".
    bool takes(const catalog::Build& build) const;
    // "+cpu", "+rocm6.0".
    bool names_build_without_cuda() const;
};

// Takes conda's "pytorch=1.12" and "cuda 12.4" too.
Result<Wish> parse_wish(std::string_view text);
// The same wish with other versions, from wherever those are.
Wish with_versions(Wish wish, std::string_view versions);

}  // namespace cudafit::solve
