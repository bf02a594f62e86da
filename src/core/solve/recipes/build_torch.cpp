// What torch.utils.cpp_extension demands of TORCH_CUDA_ARCH_LIST, and which torch is meant.
#include "core/base/strings.hpp"
#include "core/catalog/builds.hpp"
#include "core/catalog/table.hpp"
#include "core/compat/gpu_code.hpp"
#include "core/solve/recipes/build_pairing.hpp"
#include "core/solve/solver.hpp"

namespace cudafit::solve {
namespace {

std::optional<Package> planned_torch(Snapshot snapshot, const std::string& version) {
    const auto wish = parse_wish(version.empty() ? "torch" : "torch==" + version);
    snapshot.software.environments.clear();
    const auto plan = wish ? find_plan(snapshot, {.wishes = {*wish}, .keep_driver = true}) : std::nullopt;
    for (const auto& package : plan ? plan->packages : std::vector<PlannedPackage>{}) {
        if (package.name != "torch") continue;
        return Package{.name = "torch",
                       .version = package.version + "+" + package.variant,
                       .cuda = package.cuda,
                       .targets = package.targets};
    }
    return std::nullopt;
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

}  // namespace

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
