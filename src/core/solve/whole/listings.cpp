#include "core/solve/whole/listings.hpp"

#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/compat/requirements.hpp"

namespace cudafit::solve {

bool is_preview(const std::string& version) {
    const auto read = python::PackageVersion::parse(version);
    return !read || read->pre != python::PackageVersion::last || read->dev != python::PackageVersion::last;
}

Result<> Listings::fetch(std::vector<std::string> names) {
    std::ranges::sort(names);
    names.erase(std::unique(names.begin(), names.end()), names.end());
    std::erase_if(names, [&](const std::string& name) { return name.empty() || known_.contains(name); });
    if (names.empty()) return {};
    return resolver_.listings_of(names).map([&](std::vector<Listing> listings) {
        for (std::size_t index = 0; index < names.size(); ++index) known_[names[index]] = std::move(listings[index]);
    });
}

const Listing& Listings::of(const std::string& name) {
    fetch({name});
    return known_[name];
}

std::vector<const ListedRelease*> releases_within(const Listing& listing, const python::VersionRange& range) {
    std::vector<const ListedRelease*> allowed;
    for (const ListedRelease& release : listing) {
        if (range.allows(release.version) && (!release.yanked || !range.pinned().empty())) allowed.push_back(&release);
    }
    auto finished = filtered(allowed, [](const ListedRelease* release) { return !is_preview(release->version); });
    return finished.empty() ? allowed : finished;
}

std::optional<std::string> usable_since(const ListedRelease& release, const Place& place) {
    // A limit such as ">=3.8.1" or "!=3.9.7" is met by the last patch release.
    if (place.python && !release.pythons.allows(Version{place.python->major(), place.python->minor(), 99}) &&
        !release.pythons.allows(*place.python))
        return std::nullopt;
    std::optional<std::string> since;
    for (const auto& wheel : release.wheels) {
        if ((!since || wheel.date < since) && !compat::judge_wheel("", wheel.tag, place.system, place.python).refused())
            since = wheel.date;
    }
    return release.has_source && !place.wheels_only ? release.date : since;
}

std::vector<const ListedRelease*> usable_releases(const Listing& listing, const python::VersionRange& range,
                                                  const Place& place) {
    return filtered(releases_within(listing, range),
                    [&](const ListedRelease* release) { return usable_since(*release, place).has_value(); });
}

const ListedRelease* listed_release(const Listing& listing, const std::string& version) {
    return find_first(listing, [&](const ListedRelease& release) {
        return std::is_eq(python::compare_releases(release.version, version));
    });
}

bool is_dated(const Listing& listing) { return !listing.empty() && !listing.back().date.empty(); }

bool ships_native_wheels(const Listing& listing) {
    return std::ranges::any_of(listing, [](const ListedRelease& release) {
        return std::ranges::any_of(release.wheels, [](const auto& wheel) { return wheel.tag.platform != "any"; });
    });
}

}  // namespace cudafit::solve
