#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace cudafit::python {

// A package's version (PEP 440), as keys that sort the way versions do. A number of any size stands in a key as its
// length in one byte and then its digits, so zero is a zero byte.
struct PackageVersion {
    static constexpr std::string_view last = "z";

    std::string release;    // the epoch and the dotted numbers, without trailing zeros
    std::string pre{last};  // "a", "b" or "c" and a number; empty in 1.0.dev1, which precedes them all
    std::string post;
    std::string dev{last};
    std::string local;

    static std::optional<PackageVersion> parse(std::string_view text);
    // The epoch and the first `count` numbers.
    std::string series(std::size_t count) const;
    auto operator<=>(const PackageVersion&) const = default;
};

// Local parts ("+cu121") do not count. What is not a version comes first.
std::strong_ordering compare_releases(std::string_view left, std::string_view right);

}  // namespace cudafit::python
