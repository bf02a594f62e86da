#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/version.hpp"

namespace cudafit {

// A GPU's compute capability.
struct Capability {
    int major = 0;
    int minor = 0;

    // From "8.6", "86", "sm_86" or "compute_86".
    static std::optional<Capability> parse(std::string_view text);
    static Capability from_number(int number) { return {number / 10, number % 10}; }
    int number() const { return major * 10 + minor; }
    std::string text() const { return std::to_string(major) + "." + std::to_string(minor); }

    auto operator<=>(const Capability&) const = default;
};

enum class CodeKind { cubin, ptx };

// What one piece of GPU code was compiled for.
struct Target {
    CodeKind kind = CodeKind::cubin;
    Capability capability;
    char suffix = 0;  // 'a': that capability alone; 'f': it and later ones of its family

    // "90a", as in sm_90a.
    std::string arch() const;
    // "sm_90a" or "compute_90a".
    std::string text() const;

    auto operator<=>(const Target&) const = default;
};

// Reads lists as build systems and frameworks write them: "3.7+PTX;5.0 9.0a", "['sm_80', 'compute_90']",
// "75-real;86-virtual". Words that name no target are skipped.
std::vector<Target> parse_targets(std::string_view list);

}  // namespace cudafit
