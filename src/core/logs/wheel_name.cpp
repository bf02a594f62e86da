#include "core/logs/wheel_name.hpp"

#include "core/base/strings.hpp"

namespace cudafit::logs {

std::optional<WheelName> parse_wheel_name(std::string_view text) {
    constexpr std::string_view ending = ".whl";
    text = before(text.substr(text.find_last_of("/\\") + 1), "#");
    if (!lower(text).ends_with(ending) || contains(text, " ")) return std::nullopt;
    text.remove_suffix(ending.size());
    const auto parts = split(replace_all(replace_all(text, "%2B", "+"), "%2b", "+"), '-');
    const std::size_t count = parts.size();
    if ((count != 5 && count != 6) || is_among("", parts) || !is_digit(parts[1].front())) return std::nullopt;
    return WheelName{parts[0], parts[1], count == 6 ? parts[2] : "", parts[count - 3], parts[count - 2], parts.back()};
}

}  // namespace cudafit::logs
