#include "core/base/version.hpp"

#include <algorithm>
#include <charconv>

#include "core/base/strings.hpp"

namespace cudafit {

Version::Version(std::initializer_list<int> parts) : parts_(parts) {
    for (const int number : parts) text_ += (text_.empty() ? "" : ".") + std::to_string(number);
}

std::optional<Version> Version::parse(std::string_view text) {
    Version version;
    std::size_t end = 0;
    for (std::size_t start = 0; start < text.size() && is_digit(text[start]); start = end + 1) {
        int number = 0;
        const auto [stop, error] = std::from_chars(text.data() + start, text.data() + text.size(), number);
        if (error != std::errc{}) return std::nullopt;
        version.parts_.push_back(number);
        end = static_cast<std::size_t>(stop - text.data());
        if (end == text.size() || text[end] != '.') break;
    }
    if (version.parts_.empty()) return std::nullopt;
    version.text_ = text.substr(0, end);
    return version;
}

Version Version::first(std::size_t count) const {
    auto spelled = split(text_, '.');
    spelled.resize(count, "0");
    return parse(join(spelled, ".")).value_or(Version{});
}

bool Version::starts_with(const Version& prefix) const {
    for (std::size_t index = 0; index < prefix.size(); ++index) {
        if (part(index) != prefix.part(index)) return false;
    }
    return true;
}

std::strong_ordering Version::operator<=>(const Version& other) const {
    for (std::size_t index = 0; index < std::max(size(), other.size()); ++index) {
        if (part(index) != other.part(index)) return part(index) <=> other.part(index);
    }
    return std::strong_ordering::equal;
}

}  // namespace cudafit
