#include "core/catalog/cudnn.hpp"

#include <algorithm>

#include "core/catalog/table.hpp"

namespace cudafit::catalog {

bool CudnnBuild::runs_with(const Version& cuda) const {
    return cuda.major() == first_cuda.major() && cuda.minor() >= first_cuda.minor() &&
           (!last_cuda || cuda.minor() <= last_cuda->minor());
}

const std::vector<CudnnBuild>& cudnn_builds() {
    static const auto all = sorted_rows("nvidia/cudnn", &CudnnBuild::version, [](const Row& row) {
        const bool zlib_known = row["zlibwapi"] == "yes" || row["zlibwapi"] == "no";
        return CudnnBuild{.version = row.version("version").value_or(Version{}),
                          .built_for = row.version("built_for").value_or(Version{}),
                          .first_cuda = row.version("first_cuda").value_or(Version{}),
                          .last_cuda = row.version("last_cuda"),
                          .min_capability = Capability::parse(row["min_capability"]).value_or(Capability{}),
                          .linux_driver = row.version("linux_driver"),
                          .glibc = row.version("glibc"),
                          .needs_zlibwapi = zlib_known ? std::optional(row.yes("zlibwapi")) : std::nullopt,
                          .has_archives = row.yes("archives")};
    });
    return all;
}

const CudnnBuild* cudnn_build(const Version& version, const Version& cuda) {
    const auto& builds = cudnn_builds();
    const auto found = std::find_if(builds.rbegin(), builds.rend(), [&](const CudnnBuild& build) {
        return build.version.starts_with(version) && build.runs_with(cuda);
    });
    return found == builds.rend() ? nullptr : &*found;
}

std::optional<Capability> cudnn_min_capability(const Version& version) {
    std::optional<Capability> lowest;
    // The floor only rises, so that of the next known release is right for one that the table skips.
    const Version series = version.first(2);
    for (const auto& build : cudnn_builds()) {
        if (build.version >= series && (!lowest || build.min_capability < *lowest)) lowest = build.min_capability;
    }
    return lowest;
}

}  // namespace cudafit::catalog
