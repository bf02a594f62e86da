#pragma once

#include <cstdint>
#include <optional>

namespace cudafit {

// What the system lets a process have.
struct ProcessLimits {
    std::optional<std::uint64_t> address_space_bytes;
};

// What a Python environment has for compiling while a program runs.
struct RuntimeTools {
    std::optional<bool> python_header;
};

}  // namespace cudafit
