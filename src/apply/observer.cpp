#include "apply/observer.hpp"

#include <fmt/format.h>

namespace cudafit::apply {

std::string size_text(std::uint64_t bytes) {
    const auto count = static_cast<double>(bytes);
    if (count >= 1e9) return fmt::format("{:.2f} GB", count / 1e9);
    if (count >= 1e6) return fmt::format("{:.1f} MB", count / 1e6);
    if (count >= 1e3) return fmt::format("{:.0f} kB", count / 1e3);
    return fmt::format("{} B", bytes);
}

}  // namespace cudafit::apply
