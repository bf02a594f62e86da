#pragma once

#include "core/solve/whole/resolver.hpp"

// What an index's pages tell of a package's releases.
namespace cudafit::solve {

// Asks for each page once.
class Listings {
public:
    explicit Listings(Resolver& resolver) : resolver_(resolver) {}

    Result<> fetch(std::vector<std::string> names);
    // Empty too if the index has stopped answering, which the next resolution reports.
    const Listing& of(const std::string& name);

private:
    Resolver& resolver_;
    std::map<std::string, Listing> known_;
};

// Where a release is to be installed. Without a Python, on any.
struct Place {
    System system;
    std::optional<Version> python;
    bool wheels_only = false;
};

bool is_preview(const std::string& version);
// Those that an installer would consider: pre-releases and withdrawn ones only if the range names them.
std::vector<const ListedRelease*> releases_within(const Listing& listing, const python::VersionRange& range);
// Since when it has had a file for the place; nothing if it has none.
std::optional<std::string> usable_since(const ListedRelease& release, const Place& place);
std::vector<const ListedRelease*> usable_releases(const Listing& listing, const python::VersionRange& range,
                                                  const Place& place);

const ListedRelease* listed_release(const Listing& listing, const std::string& version);
// Whether its index states when releases came out.
bool is_dated(const Listing& listing);
// Whether any release has a wheel that is made for one system.
bool ships_native_wheels(const Listing& listing);

}  // namespace cudafit::solve
