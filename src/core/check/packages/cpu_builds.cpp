#include "core/base/strings.hpp"
#include "core/catalog/builds.hpp"
#include "core/catalog/known_packages.hpp"
#include "core/check/checks.hpp"

namespace cudafit::check {
namespace {

using CpuBuild = catalog::KnownPackage::CpuBuild;

template <class Predicate>
bool has_gpu_build(const PythonEnvironment& environment, Predicate wanted) {
    return std::ranges::any_of(environment.packages, [&](const Package& package) {
        const auto* known = catalog::known_package(package.name);
        return known != nullptr && package.gpu_build == true && wanted(*known);
    });
}

// Distributions of one project install into the same folder, and the last one installed wins.
std::optional<Finding> overwritten_build(const PythonEnvironment& environment, const Package& package,
                                         const catalog::KnownPackage& known) {
    const Package* winner = environment.find(package.overwritten_by);
    if (winner == nullptr || !known.is_framework) return std::nullopt;
    // The record of its build may have been overwritten too.
    const auto* winner_known = catalog::known_package(winner->name);
    const bool lost_to_cpu_flavour =
        known.cpu_build != CpuBuild::usual && winner_known != nullptr && winner_known->cpu_build == CpuBuild::usual;
    if (package.gpu_build != true && !package.name.ends_with("-gpu") && !lost_to_cpu_flavour) return std::nullopt;
    const std::vector<Argument> names{{"package", package.name}, {"winner", winner->name}};
    const Topic topic{Layer::python, package.name, environment.prefix};
    return (winner->gpu_build == true ? topic.warning(FindingId::packages_conflict, {"packages.share-files", names})
                                      : topic.error(FindingId::cpu_only_build, {"packages.overwritten", names}))
        .found(Message::verbatim(winner->name + " " + winner->version), winner->source)
        .note(Message{"packages.remove-both"});
}

Message cpu_build_message(const Snapshot& snapshot, const Package& package, const catalog::KnownPackage& known) {
    const bool for_other_gpus = package.variant().starts_with("rocm") || package.variant().starts_with("xpu");
    const Version last = catalog::last_tensorflow_for_windows();
    const bool past_windows_support = known.project == "tensorflow" && snapshot.host.system.is_windows() &&
                                      package.release().value_or(Version{}).first(2) > last;
    const char* key = "packages.cpu-only";
    if (known.cpu_build == CpuBuild::usual) key = "packages.cpu-as-usual";
    if (known.project == "jaxlib") key = "packages.jax-no-plugin";
    if (for_other_gpus) key = "packages.other-gpus";
    if (past_windows_support) key = "packages.tensorflow-windows";
    return {key, {{"package", package.name}, {"last", last}}};
}

std::optional<Finding> cpu_build(const Snapshot& snapshot, const PythonEnvironment& environment, const Package& package,
                                 const catalog::KnownPackage& known) {
    if (package.gpu_build != false || known.cpu_build == CpuBuild::harmless || !package.overwritten_by.empty())
        return std::nullopt;
    if (has_gpu_build(environment, [&](const auto& other) { return other.project == known.project; }))
        return std::nullopt;
    const Package* leader = environment.find(known.companion_of);
    if (!known.companion_of.empty() && (leader == nullptr || leader->gpu_build != true)) return std::nullopt;

    const Topic topic{Layer::python, package.name, environment.prefix};
    const Message message = cpu_build_message(snapshot, package, known);
    const bool has_no_gpu = snapshot.complete && snapshot.host.gpus.empty();
    if (known.cpu_build == CpuBuild::usual || has_no_gpu) return topic.note(FindingId::cpu_only_build, message);
    const bool incidental = known.cpu_build == CpuBuild::fault_if_alone &&
                            has_gpu_build(environment, [](const auto& other) { return other.is_framework; });
    return topic.finding(incidental ? Severity::warning : Severity::error, FindingId::cpu_only_build, message)
        .found(Message::verbatim(std::string(trim(package.name + " " + package.version))), package.source)
        .note(Message{"packages.toolkit-wont-help"});
}

}  // namespace

void check_cpu_builds(const Snapshot& snapshot, Findings& findings) {
    for (const auto& environment : snapshot.software.environments) {
        for (const auto& package : environment.packages) {
            const auto* known = catalog::known_package(package.name);
            if (known == nullptr) continue;
            auto finding = overwritten_build(environment, package, *known);
            if (!finding) finding = cpu_build(snapshot, environment, package, *known);
            if (finding) findings.push_back(std::move(*finding));
        }
    }
}

}  // namespace cudafit::check
