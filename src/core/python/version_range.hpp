#pragma once

#include <vector>

#include "core/base/version.hpp"
#include "core/python/package_version.hpp"

namespace cudafit::python {

// A version specifier as pip reads it (PEP 440): ">=1.8,!=2.4.0", "==2.3.*", "~=2.1". Empty allows everything.
class VersionRange {
public:
    struct Clause {
        std::string relation;
        std::string version;     // as written, with any ".*"
        PackageVersion bound;    // empty after "===", which compares texts
        std::size_t shared = 0;  // for ".*" and "~=": how many numbers a candidate must have in common with it

        static std::optional<Clause> parse(std::string_view text);
        bool allows(std::string_view text, const std::optional<PackageVersion>& candidate) const;
    };

    static std::optional<VersionRange> parse(std::string_view text);
    // Every version that starts with `prefix`.
    static VersionRange series(const Version& prefix);

    // Pre-releases count, as they do for what is installed. "==2.3.1+cu121" does not allow plain "2.3.1".
    bool allows(std::string_view version) const;
    bool allows(const Version& version) const { return allows(version.text()); }
    // What both allow.
    VersionRange with(const VersionRange& other) const;
    // The releases of which it allows some build: "==2.3.1" for "==2.3.1+cu121".
    VersionRange releases() const;

    const std::vector<Clause>& clauses() const { return clauses_; }
    bool empty() const { return clauses_.empty(); }
    // The version after "==", without its local part; empty if there is none.
    std::string pinned() const;
    // The local part after "==": "cu121".
    std::string local() const;
    // The version that the range starts at or is pinned to.
    std::optional<Version> floor() const;
    std::string text() const;

private:
    std::vector<Clause> clauses_;
};

}  // namespace cudafit::python
