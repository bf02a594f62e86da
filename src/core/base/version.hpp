#pragma once

#include <compare>
#include <cstdlib>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// glibc before 2.28 defines these as macros through <cstdlib>.
#undef major
#undef minor

namespace cudafit {

// Dotted numbers, compared as integers with missing parts as zero. Keeps its spelling ("535.104.05").
class Version {
public:
    Version() = default;
    Version(std::initializer_list<int> parts);

    // Reads the leading dotted numbers and ignores what follows them: "2.3.1+cu121" is 2.3.1.
    static std::optional<Version> parse(std::string_view text);

    int major() const { return part(0); }
    int minor() const { return part(1); }
    int patch() const { return part(2); }
    int part(std::size_t index) const { return index < parts_.size() ? parts_[index] : 0; }
    std::size_t size() const { return parts_.size(); }

    // The first `count` parts: first(2) of 12.4.1 is 12.4.
    Version first(std::size_t count) const;
    bool starts_with(const Version& prefix) const;
    const std::string& text() const { return text_; }

    std::strong_ordering operator<=>(const Version& other) const;
    bool operator==(const Version& other) const { return std::is_eq(*this <=> other); }

private:
    std::vector<int> parts_;
    std::string text_;
};

}  // namespace cudafit
