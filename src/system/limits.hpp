#pragma once

#include <cstdint>
#include <optional>

namespace cudafit {

struct AddressSpaceLimit {
    std::uint64_t bytes = 0;
    bool liftable = false;  // the process may remove it
};

// `ulimit -v`; nothing where there is none.
std::optional<AddressSpaceLimit> address_space_limit();

}  // namespace cudafit
