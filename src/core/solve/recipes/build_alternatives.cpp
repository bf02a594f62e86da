#include "core/catalog/toolkits.hpp"
#include "core/solve/compose/system_steps.hpp"
#include "core/solve/recipes/build_pairing.hpp"

namespace cudafit::solve {
namespace {

std::optional<Fix> other_release(const Snapshot& snapshot, const BuildRequest& refused_request) {
    BuildRequest request = refused_request;
    const auto asked = Version::parse(request.version);
    if (!asked) return std::nullopt;
    std::string nearest;
    for (const auto& release : known_releases(request, snapshot.host.system)) {
        request.version = release.version;
        if (!choose_pairing(snapshot, request)) continue;
        nearest = release.version;
        if (Version::parse(nearest) > asked) break;
    }
    if (nearest.empty()) return std::nullopt;
    return Fix{.summary = {"flags.use-release", {{"project", project_title(request, nearest)}}}};
}

// Gives up the cuDNN, then the choice of toolkit, then the installed toolkits, until something builds.
std::optional<Fix> other_tools(const Snapshot& snapshot, const BuildRequest& request) {
    Snapshot bare = snapshot;
    BuildRequest open = request;
    bare.software.cudnns.clear();
    open.cudnn.reset();
    auto paired = choose_pairing(bare, open);
    if (paired && paired->cudnn_version) return cudnn_stage(snapshot.host.system, *paired->cudnn_version, paired->cuda);
    open.cuda.reset();
    paired = choose_pairing(bare, open);
    bare.software.toolkits.clear();
    if (!paired) paired = choose_pairing(bare, open);
    if (!paired) return std::nullopt;

    Fix fix = paired->toolkit ? Fix{.summary = {"flags.use-installed", {{"cuda", paired->cuda}}}}
                              : toolkit_stage(snapshot.host.system, paired->cuda);
    if (paired->cudnn_version) {
        const Fix cudnn = cudnn_stage(snapshot.host.system, *paired->cudnn_version, paired->cuda);
        fix.actions.push_back(Manual::say(cudnn.summary));
        fix.actions.insert(fix.actions.end(), cudnn.actions.begin(), cudnn.actions.end());
    }
    return fix;
}

std::optional<Fix> newer_driver(const Snapshot& snapshot, const BuildRequest& request) {
    Snapshot updated = snapshot;
    updated.host.driver = {.version = with_newest_driver(machine_of(snapshot)).driver};
    const auto paired = choose_pairing(updated, request);
    if (!paired) return std::nullopt;
    return driver_stage(snapshot, catalog::required_driver(paired->cuda, snapshot.host.system.os).value_or(Version{}));
}

}  // namespace

std::vector<Fix> other_pairings(const Snapshot& snapshot, const BuildRequest& request) {
    std::vector<Fix> fixes;
    if (machine_of(snapshot).gpus.empty()) return fixes;
    for (const auto way_out : {other_release, other_tools, newer_driver}) {
        if (auto fix = way_out(snapshot, request)) fixes.push_back(std::move(*fix));
    }
    if (fixes.empty()) {
        const std::string wish = request.project == Project::torch_extension ? "torch" : "cuda";
        fixes.push_back({.summary = Message{"flags.see-plan"}, .actions = {Manual::run({"cudafit", "plan", wish})}});
    }
    return fixes;
}

}  // namespace cudafit::solve
