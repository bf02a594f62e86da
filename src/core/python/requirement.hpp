#pragma once

#include "core/python/version_range.hpp"

namespace cudafit::python {

// PEP 503: lower case, with each run of "-", "_" and "." as one "-".
std::string normal_package_name(std::string_view name);

// A line of Requires-Dist (PEP 508), or an argument of `pip install`.
struct Requirement {
    std::string name;      // normalised; empty for an address that does not tell it
    std::string spelling;  // the name as written; empty if only an address was
    std::string extras;    // "[export,dev]"
    VersionRange versions;
    std::string address;  // a URL or a path
    std::string marker;   // what follows ";", for `evaluate_marker`

    // As pip takes it, without the marker.
    std::string text() const;
};

std::optional<Requirement> parse_requirement(std::string_view text);
// Takes a bare path or URL too. The file name of a wheel gives its `name` and `versions`.
std::optional<Requirement> parse_pip_argument(std::string_view text);

// Rather than a path.
bool is_url(std::string_view address);

}  // namespace cudafit::python
