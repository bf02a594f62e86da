#include "core/model/windows.hpp"

#include <fmt/format.h>

namespace cudafit {

// The last five digits, with the fourth part counted as four.
std::optional<Version> nvidia_driver_version(const Version& windows_version) {
    const int last = windows_version.part(3);
    if (windows_version.size() != 4 || last > 9999) return std::nullopt;
    return Version::parse(fmt::format("{}.{:02}", windows_version.patch() % 10 * 100 + last / 100, last % 100));
}

}  // namespace cudafit
