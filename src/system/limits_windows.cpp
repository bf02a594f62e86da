#include "system/limits.hpp"

namespace cudafit {

// A job object limits committed memory, never addresses.
std::optional<AddressSpaceLimit> address_space_limit() { return std::nullopt; }

}  // namespace cudafit
