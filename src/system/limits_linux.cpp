#include <sys/resource.h>

#include "system/limits.hpp"

namespace cudafit {

std::optional<AddressSpaceLimit> address_space_limit() {
    rlimit limit{};
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return std::nullopt;
    return AddressSpaceLimit{limit.rlim_cur, limit.rlim_max == RLIM_INFINITY};
}

}  // namespace cudafit
