#include "core/catalog/projects.hpp"

#include "core/base/strings.hpp"
#include "core/catalog/table.hpp"

namespace cudafit::catalog {
namespace {

// The entry of the highest capability that `gpu` reaches; null if it reaches none.
const std::optional<Version>* floor_for(const ProjectRelease& release, Capability gpu) {
    const auto above = release.toolkit_floors.upper_bound(gpu);
    return above == release.toolkit_floors.begin() ? nullptr : &std::prev(above)->second;
}

}  // namespace

bool ProjectRelease::serves(Capability gpu) const {
    const auto* floor = floor_for(*this, gpu);
    return gpu >= min_capability && (floor == nullptr || floor->has_value());
}

bool ProjectRelease::builds_with(const Version& toolkit, Capability gpu) const {
    const auto* floor = floor_for(*this, gpu);
    return serves(gpu) && cuda.allows(toolkit.first(2)) && (floor == nullptr || toolkit >= *floor);
}

std::vector<ProjectRelease> project_releases(std::string_view project, Platform platform) {
    std::vector<ProjectRelease> releases;
    for (const Row& row : table("builds/projects")) {
        if (row["project"] != project) continue;
        if (!row["platforms"].empty() && !is_among(platform_word(platform), split_words(row["platforms"]))) continue;
        ProjectRelease release{.project = row.text("project"),
                               .version = row.version("version") ? row.text("version") : "",
                               .python = row.range("python"),
                               .torch = row.range("torch"),
                               .cuda = row.range("cuda"),
                               .cudnn = row.range("cudnn"),
                               .min_capability = Capability::parse(row["min_capability"]),
                               .option = row.text("option"),
                               .caution = row.text("caution"),
                               .address = row.text("address"),
                               .source = row.text("source")};
        for (const auto& floor : split_words(row["toolkit_floors"])) {
            if (const auto capability = Capability::parse(before(floor, ":"))) {
                release.toolkit_floors[*capability] = Version::parse(after(floor, ":"));
            }
        }
        releases.push_back(std::move(release));
    }
    return releases;
}

std::vector<ProjectRelease> project_release(std::string_view project, std::string_view version, Platform platform) {
    auto releases = project_releases(project, platform);
    std::string in_force;
    for (const auto& release : releases) {
        if (release.version.empty()) continue;
        if (Version::parse(release.version) <= Version::parse(version)) in_force = release.version;
    }
    std::erase_if(releases, [&](const ProjectRelease& release) { return release.version != in_force; });
    return releases;
}

}  // namespace cudafit::catalog
