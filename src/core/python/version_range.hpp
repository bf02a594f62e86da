#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/version.hpp"

namespace cudafit::python {

// Orders Python packages' versions, with their pre-releases and post-releases. Local parts ("+cu121") do not count.
std::strong_ordering compare_releases(std::string_view left, std::string_view right);

// A version specifier as pip reads it (PEP 440): ">=1.8,!=2.4.0", "==2.3.*", "~=2.1". Empty allows everything.
class VersionRange {
public:
    static std::optional<VersionRange> parse(std::string_view text);
    // Every version that starts with `prefix`.
    static VersionRange series(const Version& prefix);

    bool allows(std::string_view version) const;
    bool allows(const Version& version) const { return allows(version.text()); }
    // What both allow.
    VersionRange with(const VersionRange& other) const;

    bool empty() const { return clauses_.empty(); }
    // The version after "==", without its local part; empty if there is none.
    std::string pinned() const;
    // The local part after "==": "cu121".
    std::string local() const;
    // The version that the range starts at or is pinned to.
    std::optional<Version> floor() const;
    std::string text() const;

private:
    struct Clause {
        std::string relation;
        std::string version;
        bool allows(std::string_view candidate) const;
    };
    std::vector<Clause> clauses_;
};

}  // namespace cudafit::python
