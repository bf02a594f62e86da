#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/result.hpp"
#include "core/python/version_range.hpp"

namespace cudafit::solve {

// One thing that the user asked for, written as pip takes it: "torch==2.3.1", "jax[cuda12]", "cuda".
struct Wish {
    std::string text;    // as pip takes it
    std::string name;    // normalised; empty for an address or a path
    std::string extras;  // "[export]"
    python::VersionRange versions;
    std::string marker;  // what follows ";"
    std::string family;  // the catalog's; empty for what passes through to pip
};

Result<Wish> parse_wish(std::string_view text);
// The same wish with other versions.
Wish with_versions(Wish wish, std::string_view versions);

}  // namespace cudafit::solve
