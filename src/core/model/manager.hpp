#pragma once

#include <string>

namespace cudafit {

// The programs and files through which a Python environment's packages are changed.
struct Management {
    std::string conda_program;
};

}  // namespace cudafit
