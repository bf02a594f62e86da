#pragma once

#include <string>
#include <vector>

namespace cudafit {

// What the files of a package that comes as source say of it. None of them is run to find out.
struct SourcePackage {
    std::string name;  // normalised; empty if they do not tell
    std::string version;
    std::vector<std::string> requirements;        // as in Requires-Dist, with markers
    std::vector<std::string> build_requirements;  // declared, or imported by its setup.py
    bool compiles = false;                        // installing it compiles C, C++, Fortran or Rust
    bool compiles_cuda = false;
};

}  // namespace cudafit
