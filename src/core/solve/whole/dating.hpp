#pragma once

#include "core/solve/request/request.hpp"
#include "core/solve/whole/listings.hpp"

// A project's own time, and the Pythons that suit it.
namespace cudafit::solve {

bool is_date(std::string_view text);
std::string months_after(const std::string& date, int months);

struct Dating {
    std::string date;  // empty: today's releases
    Message reason;
};

// The listings of its wishes with versions must have been fetched.
Dating dating_of(const Request& request, Listings& listings, const std::string& today);

// Packages from before a Python often fail on it, even those that are pure.
std::string date_that_knows(const Version& python, const std::string& date);

// Best first: by how many of the pins have wheels, then the project's own, then by the date.
std::vector<Version> pythons_to_try(const Request& request, const System& system, const std::optional<Version>& present,
                                    const std::string& date, Listings& listings);

}  // namespace cudafit::solve
