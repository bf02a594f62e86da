#include "core/check/toolkit/toolkit_severity.hpp"

#include <algorithm>

#include "core/catalog/known_packages.hpp"

namespace cudafit::check {
namespace {

bool uses_wheels(const Snapshot& snapshot) {
    const auto is_framework = [](const Package& package) {
        const auto* known = catalog::known_package(package.name);
        return (known != nullptr && known->is_framework) || package.gpu_build == true;
    };
    return std::ranges::any_of(snapshot.software.environments, [&](const PythonEnvironment& environment) {
        return std::ranges::any_of(environment.packages, is_framework);
    });
}

// Someone who has made an environment is on the way to wheels.
bool has_own_environment(const Snapshot& snapshot) {
    using Kind = PythonEnvironment::Kind;
    const PythonEnvironment* environment = snapshot.main_environment();
    return environment != nullptr &&
           (environment->kind == Kind::venv || environment->kind == Kind::uv || environment->kind == Kind::conda);
}

}  // namespace

Severity toolkit_severity(const Snapshot& snapshot, ToolkitFault fault) {
    if (fault == ToolkitFault::limits) return Severity::warning;
    if (snapshot.building) return Severity::error;
    if (fault == ToolkitFault::latent) return Severity::note;
    const bool is_all_there_is = snapshot.complete && !snapshot.host.gpus.empty() &&
                                 snapshot.toolkit_selected_by("PATH") != nullptr && !uses_wheels(snapshot) &&
                                 !has_own_environment(snapshot);
    return fault == ToolkitFault::fatal && is_all_there_is ? Severity::error : Severity::warning;
}

void add_toolkit_finding(const Snapshot& snapshot, ToolkitFault fault, Finding finding,
                         std::vector<Finding>& findings) {
    finding.severity = toolkit_severity(snapshot, fault);
    finding.layer = Layer::toolkit;
    if (finding.severity == Severity::warning && uses_wheels(snapshot))
        finding.evidence.push_back(Evidence::note(Message{"toolkit.only-for-compiling"}));
    findings.push_back(std::move(finding));
}

}  // namespace cudafit::check
