#include "core/check/diagnose.hpp"

#include <array>
#include <map>
#include <utility>

#include "core/base/strings.hpp"
#include "core/catalog/builds.hpp"
#include "core/catalog/extensions.hpp"
#include "core/catalog/known_packages.hpp"
#include "core/catalog/libraries.hpp"
#include "core/check/checks.hpp"
#include "core/check/toolkit/use.hpp"

namespace cudafit::check {
namespace {

bool has_id(const Finding& finding, std::initializer_list<FindingId> ids) { return is_among(finding.id, ids); }

bool is_about_package(const Finding& finding) {
    return finding.layer == Layer::python ||
           (finding.id == FindingId::driver_too_old && finding.layer == Layer::driver);
}

// Whether fixing `cause` is likely to take `other`, of the same environment, with it.
bool explains(const Finding& cause, const Finding& other) {
    if (cause.severity != Severity::error || other.severity == Severity::note) return false;
    if (!is_about_package(cause) || !is_about_package(other)) return false;
    const bool fails_to_link =
        has_id(other, {FindingId::extension_abi_mismatch, FindingId::library_missing, FindingId::library_shadowed});
    if (cause.subject == other.subject) {
        if (has_id(cause, {FindingId::wheel_platform_mismatch, FindingId::cpu_only_build}))
            return other.id != FindingId::numpy_abi_mismatch && other.id != FindingId::wheel_platform_mismatch;
        if (cause.id == FindingId::companion_version_mismatch)
            return fails_to_link || other.id == FindingId::driver_too_old;
        return cause.id == FindingId::extension_abi_mismatch && other.id == cause.id;
    }
    if (cause.id == FindingId::cpu_only_build) return fails_to_link && moves_with(other.subject, cause.subject);
    if (cause.id != other.id || !moves_with(other.subject, cause.subject)) return false;
    return catalog::known_package(cause.subject) == catalog::known_package(other.subject) ||
           has_id(cause, {FindingId::gpu_too_old_for_build, FindingId::gpu_too_new_for_build, FindingId::driver_too_old,
                          FindingId::numpy_abi_mismatch, FindingId::wheel_platform_mismatch,
                          FindingId::python_package_conflict});
}

void fold_consequences(Findings& findings) {
    std::map<std::string, std::vector<Finding*>> by_environment;
    for (Finding& finding : findings) by_environment[finding.environment].push_back(&finding);
    for (const auto& [environment, group] : by_environment) {
        for (Finding* cause : group) {
            for (Finding* other : group) {
                if (other != cause && explains(*cause, *other))
                    cause->consequences.push_back(std::exchange(*other, {.severity = Severity::note}));
            }
        }
    }
    std::erase_if(findings, [](const Finding& finding) { return finding.id == FindingId{}; });
}

// No fault of a package shows while Python does not start, or imports something else.
bool comes_before_packages(const Finding& finding) {
    return has_id(finding, {FindingId::environment_broken, FindingId::package_shadowed});
}

bool is_partly_unread(const PythonEnvironment& environment) {
    return !environment.packages_complete && !environment.site_folders.empty();
}

void check_readable(const Snapshot& snapshot, Findings& findings) {
    for (const auto& environment : snapshot.software.environments) {
        if (!snapshot.complete || !is_partly_unread(environment)) continue;
        const Topic python{Layer::python, "python", environment.prefix};
        const auto& folders =
            environment.unreadable_folders.empty() ? environment.site_folders : environment.unreadable_folders;
        const Message message{"packages.unreadable", {{"folders", folders}}};
        findings.push_back(python.warning(FindingId::input_unreadable, message).advise("packages.run-as-owner"));
    }
}

bool hardware_is_known(const Snapshot& snapshot) {
    const bool driver_known = snapshot.host.driver.version || snapshot.host.driver.cuda;
    const auto is_judged = [](const Gpu& gpu) {
        return gpu.capability && gpu.test_kernel.end != KernelRun::End::failed;
    };
    return driver_known && std::ranges::any_of(snapshot.host.gpus_in_use(), is_judged);
}

}  // namespace

bool moves_with(const std::string& name, const std::string& leader) {
    const auto* known = catalog::known_package(name);
    if (known == nullptr || name == leader) return false;
    const std::string family = catalog::framework_of(name);
    const std::string leading = catalog::framework_of(leader);
    return !family.empty() && !leading.empty() &&
           (family == leading || catalog::framework_of(known->companion_of) == leading);
}

bool is_torch_extension(const Package& package) {
    const auto is_torchs = [](const Library& library) {
        return catalog::is_of_kind(library.name, catalog::Component::Kind::torch);
    };
    const auto links_to_torch = [&](const Binary& binary) { return std::ranges::any_of(binary.libraries, is_torchs); };
    return !package.built_for_torch.empty() || std::ranges::any_of(package.binaries, links_to_torch);
}

void check_machine(const Snapshot& snapshot, Findings& findings) {
    check_variables(snapshot, findings);
    check_gpus(snapshot, findings);
    // Last, because it reports a failure without a known cause only if those two have found none.
    check_driver(snapshot, findings);
}

Diagnosis diagnose(const Snapshot& snapshot) {
    constexpr std::array rules{check_machine,         check_readable,   check_toolkits,         check_host_compiler,
                               check_cudnns,          check_cpu_builds, check_package_versions, check_libraries,
                               check_gpu_code,        check_runtime,    check_windows,          check_editors,
                               quieten_unused_toolkit};
    Diagnosis diagnosis{.undecided = !hardware_is_known(snapshot) ||
                                     std::ranges::any_of(snapshot.software.environments, is_partly_unread)};
    for (const auto rule : rules) rule(snapshot, diagnosis.findings);
    std::stable_partition(diagnosis.findings.begin(), diagnosis.findings.end(), comes_before_packages);
    fold_consequences(diagnosis.findings);
    sort_findings(diagnosis.findings);
    return diagnosis;
}

}  // namespace cudafit::check
