#include "core/solve/recipes/build_pairing.hpp"

#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/builds.hpp"
#include "core/catalog/table.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/compat/gpu_code.hpp"
#include "core/compat/needs.hpp"
#include "core/solve/compose/compose.hpp"

namespace cudafit::solve {
namespace {

std::optional<Package> planned_torch(Snapshot snapshot, const std::string& version) {
    const auto wish = parse_wish(version.empty() ? "torch" : "torch==" + version);
    snapshot.software.environments.clear();
    const auto plan = wish ? find_plan(snapshot, {.wishes = {*wish}, .keep_driver = true}) : std::nullopt;
    const PlannedPackage* torch = plan ? find_by(plan->packages, &PlannedPackage::name, "torch") : nullptr;
    if (torch == nullptr) return std::nullopt;
    const std::string build = torch->version + "+" + torch->variant;
    return Package{.name = "torch", .version = build, .cuda = torch->cuda, .targets = torch->targets};
}

Package completed_from_tables(Package torch, const System& system) {
    const auto* build = catalog::find_build("torch", torch.version, catalog::platform_of(system));
    if (build != nullptr && !torch.cuda) torch.cuda = build->cuda;
    if (build != nullptr && torch.targets.empty()) torch.targets = build->targets;
    const std::string variant = torch.variant();
    if (variant == "cpu") torch.gpu_build = false;
    if (!torch.cuda && variant.starts_with("cu") && variant.size() > 3) {
        torch.cuda = Version::parse(variant.substr(2, variant.size() - 3) + "." + variant.back());
    }
    return torch;
}

// The torch of that version, else the main environment's, else the planner's choice. Only an installed one has a
// `folder`.
std::optional<Package> torch_to_extend(const Snapshot& snapshot, const std::string& version) {
    const PythonEnvironment* environment = snapshot.main_environment();
    const Package* installed = environment != nullptr ? environment->find("torch") : nullptr;
    const bool is_meant =
        installed != nullptr && (version.empty() || installed->version == version ||
                                 (!contains(version, "+") && installed->release() == Version::parse(version)));
    if (is_meant) return completed_from_tables(*installed, snapshot.host.system);
    if (auto planned = contains(version, "+") ? std::nullopt : planned_torch(snapshot, version)) return planned;
    if (version.empty()) return std::nullopt;
    return completed_from_tables({.name = "torch", .version = version}, snapshot.host.system);
}

using catalog::ProjectRelease;
using Paired = tl::expected<Pairing, Verdict>;

tl::unexpected<Verdict> refused(FindingId id, Message text) {
    return tl::make_unexpected(Verdict::refusal(id, std::move(text)));
}

// "OpenCV 4.9.0".
std::string project_title(const BuildRequest& request, const std::string& version) {
    if (request.project == Project::llama_cpp) return "llama.cpp";
    return (request.project == Project::opencv ? "OpenCV " : "llama-cpp-python ") + version;
}

// Oldest first; none for a project without conditions of its own.
// llama.cpp has the conditions of the binding that carries it.
std::vector<ProjectRelease> known_releases(const BuildRequest& request, const System& system) {
    const bool llama = request.project == Project::llama_cpp || request.project == Project::llama_cpp_python;
    if (!llama && request.project != Project::opencv) return {};
    return catalog::project_releases(llama ? "llama-cpp-python" : "opencv", catalog::platform_of(system));
}

// Best first. OpenCV 5 changes the API, so it comes after every 4.x.
std::vector<ProjectRelease> candidate_releases(const BuildRequest& request, const System& system) {
    auto releases = known_releases(request, system);
    if (!request.version.empty())
        return catalog::project_release(releases.front().project, request.version, catalog::platform_of(system));
    std::ranges::reverse(releases);
    if (request.project != Project::opencv) releases.resize(1);
    std::ranges::stable_sort(releases, {},
                             [](const ProjectRelease& release) { return !release.version.starts_with("4."); });
    return releases;
}

// A later release than the table's last of its series may have lifted that one's limits.
bool outruns_table(const BuildRequest& request, const System& system) {
    const auto asked = Version::parse(request.version);
    return asked && std::ranges::none_of(known_releases(request, system), [&](const ProjectRelease& release) {
               const Version known = Version::parse(release.version).value_or(Version{});
               return known.major() == asked->major() && known.first(2) >= asked->first(2);
           });
}

// Those that can be compiled against, the toolkit's own first.
std::vector<Cudnn> cudnns_beside(const Machine& machine, const Pairing& pairing) {
    const auto is_own = [&](const Cudnn& cudnn) {
        return pairing.toolkit && same_path(cudnn.toolkit_root, pairing.toolkit->root);
    };
    std::vector<Cudnn> usable;
    for (const auto& cudnn : machine.cudnns) {
        const bool whole = cudnn.header_version && cudnn.header_version->major() == cudnn.library_version->major();
        const bool for_this_cuda =
            cudnn.cuda_major ? cudnn.cuda_major == pairing.cuda.major() : cudnn.toolkit_root.empty() || is_own(cudnn);
        if (whole && for_this_cuda) usable.insert(is_own(cudnn) ? usable.begin() : usable.end(), cudnn);
    }
    return usable;
}

Paired with_cudnn(Pairing pairing, const Machine& machine, const BuildRequest& request,
                  const python::VersionRange& allowed) {
    const std::string title = project_title(request, pairing.version);
    const auto judged = [&](const Version& cudnn) {
        // A bare 7 stands for the newest 7.x.
        if (allowed.allows(cudnn.size() == 1 ? Version{cudnn.major(), 99} : cudnn))
            return judge_cudnn(cudnn, pairing.cuda, machine);
        return Verdict::refusal(
            FindingId::cudnn_version_mismatch,
            {"flags.not-with-cudnn", {{"project", title}, {"cudnn", cudnn}, {"range", allowed.text()}}});
    };
    Verdict first;
    for (const auto& cudnn : cudnns_beside(machine, pairing)) {
        if (request.cudnn && !cudnn.header_version->starts_with(*request.cudnn)) continue;
        const Verdict verdict = judged(*cudnn.header_version);
        if (!verdict.refused()) {
            pairing.cudnn = cudnn;
            pairing.cudnn_version = cudnn.header_version;
            return pairing;
        }
        first.worsen(verdict);
    }
    const auto jetpack = jetpack_of(machine);
    const auto of_jetpack = jetpack && jetpack->cuda == pairing.cuda && !request.cudnn ? jetpack->cudnn : std::nullopt;
    if (const auto given = request.cudnn ? request.cudnn : of_jetpack; given) first.worsen(judged(*given));
    if (first.refused()) return tl::make_unexpected(first);
    if (of_jetpack) {
        pairing.cudnn_version = of_jetpack;
        return pairing;
    }
    const auto* build = compat::newest_cudnn(pairing.cuda, machine,
                                             request.cudnn ? python::VersionRange::series(*request.cudnn) : allowed);
    pairing.cudnn_version = build != nullptr ? build->version.first(3) : request.cudnn;
    return pairing;
}

Paired with_release(Pairing pairing, const Machine& machine, const BuildRequest& request,
                    const ProjectRelease& release) {
    const bool open = outruns_table(request, machine.system);
    pairing.version = request.version.empty() && request.project == Project::opencv ? release.version : request.version;
    pairing.cuda_option = release.option;
    pairing.beyond_tables = pairing.beyond_tables || open;
    const std::string title(trim(project_title(request, pairing.version)));
    if (Verdict verdict = judge_project(release, title, machine); verdict.refused())
        return tl::make_unexpected(verdict);
    auto paired = release.cudnn.empty() ? Paired(pairing) : with_cudnn(pairing, machine, request, release.cudnn);
    const bool cuda_fits = release.cuda.allows(pairing.cuda) || (open && pairing.cuda > release.cuda.floor());
    if (!paired || cuda_fits) return paired;
    return refused(
        FindingId::toolkit_framework_mismatch,
        {"flags.not-with-cuda", {{"project", title}, {"cuda", pairing.cuda}, {"range", release.cuda.text()}}});
}

Paired pair_with(Pairing pairing, const Machine& machine, const BuildRequest& request) {
    pairing.beyond_tables = catalog::cuda_version(pairing.cuda) == nullptr;
    if (Verdict verdict = judge_toolkit(pairing.cuda, machine, pairing.presence()); verdict.refused())
        return tl::make_unexpected(verdict);
    pairing.targets = targets_for(pairing.cuda, machine);
    if (const auto& torch = pairing.torch) {
        if (torch->cuda && !compat::builds_extensions_of(pairing.cuda, *torch->cuda)) {
            return refused(FindingId::toolkit_framework_mismatch,
                           {"flags.torch-other-major",
                            {{"version", torch->version}, {"built", torch->cuda->first(2)}, {"cuda", pairing.cuda}}});
        }
        pairing.targets = extension_targets(*pairing.torch, pairing.targets);
    }
    const auto known = known_releases(request, machine.system);
    if (known.empty()) return pairing;

    std::optional<Paired> first;
    for (const auto& release : candidate_releases(request, machine.system)) {
        auto paired = with_release(pairing, machine, request, release);
        if (paired) return paired;
        if (!first) first = std::move(paired);
    }
    const std::string oldest = project_title(request, known.front().version);
    return first.value_or(refused(FindingId::version_unknown, {"flags.before-tables", {{"project", oldest}}}));
}

std::vector<Pairing> pairing_candidates(const Machine& machine, const BuildRequest& request,
                                        const std::optional<Package>& torch) {
    std::vector<Pairing> candidates;
    for (const auto& toolkit : machine.toolkits) {
        const Version cuda = toolkit.version->first(2);
        if (!request.cuda || cuda.starts_with(request.cuda->first(2)))
            candidates.push_back({.cuda = cuda, .toolkit = toolkit});
    }
    const auto jetpack = jetpack_of(machine);
    if (candidates.empty() && jetpack && !request.cuda) candidates.push_back({.cuda = jetpack->cuda});
    if (candidates.empty()) {
        for (const auto& cuda : suitable_toolkits(machine)) {
            if (!request.cuda || cuda.starts_with(request.cuda->first(2))) candidates.push_back({.cuda = cuda});
        }
    }
    // One to be refused with its reason.
    if (candidates.empty()) {
        const auto with_new_driver = suitable_toolkits(Machine{.gpus = machine.gpus});
        const Version cuda = with_new_driver.empty() ? catalog::cuda_versions().back().version : with_new_driver.back();
        candidates.push_back({.cuda = request.cuda ? Version{request.cuda->major(), request.cuda->minor()} : cuda});
    }
    std::ranges::stable_sort(candidates, {}, [&](const Pairing& pairing) {
        return std::pair(torch && torch->cuda && torch->cuda->first(2) != pairing.cuda,
                         is_last_resort(pairing.cuda, Machine{.gpus = machine.gpus}));
    });
    for (auto& pairing : candidates) pairing.torch = torch;
    return candidates;
}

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
        append(fix.actions, cudnn.actions);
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

Paired choose_pairing(const Snapshot& snapshot, const BuildRequest& request) {
    const Machine machine = machine_of(snapshot);
    if (machine.gpus.empty()) return refused(FindingId::no_gpu, Message{"flags.no-gpu"});
    if (Verdict branch = judge_branch(machine); branch.refused()) return tl::make_unexpected(branch);
    std::optional<Package> torch;
    if (request.project == Project::torch_extension) torch = torch_to_extend(snapshot, request.version);
    if (torch && torch->gpu_build == false)
        return refused(FindingId::cpu_only_build, {"flags.torch-cpu", {{"version", torch->version}}});
    const Verdict verdict = torch ? judge(compat::needs_of(*torch, nullptr, machine.system), machine) : Verdict{};
    if (verdict.refused()) return tl::make_unexpected(verdict);

    std::optional<Paired> first;
    for (auto& candidate : pairing_candidates(machine, request, torch)) {
        auto paired = pair_with(std::move(candidate), machine, request);
        if (paired) return paired;
        if (!first) first = std::move(paired);
    }
    return *first;
}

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

std::vector<Capability> extension_targets(const Package& torch, const std::vector<Capability>& targets) {
    std::vector<Capability> named;
    for (const auto& row : catalog::table("builds/extension_targets")) {
        if (row.version("first_torch") > torch.release()) continue;
        for (const Target& target : parse_targets(row["targets"])) named.push_back(target.capability);
    }
    std::vector<Capability> usable;
    for (const Capability target : targets) add_once(usable, compat::nearest_target(named, target).value_or(target));
    return usable;
}

}  // namespace cudafit::solve
