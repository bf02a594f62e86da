#include "core/compat/requirements.hpp"

#include "core/base/strings.hpp"
#include "core/catalog/known_packages.hpp"
#include "core/catalog/python_modules.hpp"
#include "core/compat/needs.hpp"

namespace cudafit::compat {
namespace {

bool names_system(const std::string& platform, const System& system) {
    if (platform == "any" || system.os == Os::unknown) return true;
    if (system.is_windows()) return platform.starts_with("win");
    return contains(platform, "linux") && contains(platform, system.architecture);
}

}  // namespace

python::MarkerFacts marker_facts(const System& system, const std::optional<Version>& python) {
    python::MarkerFacts facts{
        {"implementation_name", "cpython"}, {"platform_python_implementation", "CPython"}, {"extra", ""}};
    const bool windows = system.is_windows();
    if (system.os != Os::unknown) {
        facts["sys_platform"] = windows ? "win32" : "linux";
        facts["platform_system"] = windows ? "Windows" : "Linux";
        facts["os_name"] = windows ? "nt" : "posix";
        if (!system.architecture.empty()) facts["platform_machine"] = system.architecture;
        if (windows) facts["platform_machine"] = system.architecture == "aarch64" ? "ARM64" : "AMD64";
    }
    if (python && python->size() > 1) {
        facts["python_version"] = python->first(2).text();
        facts["python_full_version"] = facts["implementation_version"] = python->text();
    }
    return facts;
}

std::vector<python::Requirement> requirements_of(const Package& package, const PythonEnvironment* environment,
                                                 const System& system) {
    if (package.requirements.empty()) return {};
    const auto facts = marker_facts(system, environment == nullptr ? std::nullopt : environment->version);
    std::vector<python::Requirement> requirements;
    for (const std::string& line : package.requirements) {
        if (contains(line, "; extra == ") && !contains(line, " or ")) continue;
        auto requirement = python::parse_requirement(line);
        if (requirement && python::evaluate_marker(requirement->marker, facts) == python::Truth::yes)
            requirements.push_back(std::move(*requirement));
    }
    return requirements;
}

Verdict judge_requirement(const std::string& subject, const python::Requirement& requirement,
                          const PythonEnvironment& environment) {
    const Package* installed = environment.find(requirement.name);
    if (installed != nullptr && requirement.versions.allows(installed->version)) return {};
    if (installed == nullptr || !python::PackageVersion::parse(installed->version)) return {Answer::unknown};
    const python::VersionRange releases = requirement.versions.releases();
    const bool near = releases.allows(installed->version) || releases.allows(installed->release().value_or(Version{}));
    return {near ? Answer::degraded : Answer::no,
            FindingId::python_package_conflict,
            {"packages.requirement-unmet",
             {{"package", subject}, {"requirement", requirement.text()}, {"installed", installed->version}}}};
}

Verdict judge_presence(const std::string& subject, const python::Requirement& requirement,
                       const PythonEnvironment& environment) {
    const std::string& name = requirement.name;
    if (environment.find(name) != nullptr) return {};
    const auto* known = catalog::known_package(name);
    const auto stands_in = [&](const Package& other) {
        if (const auto* other_known = known == nullptr ? nullptr : catalog::known_package(other.name))
            return other_known->project == known->project && known->is_framework;
        // A fork, as Pillow-SIMD is of Pillow.
        const bool is_fork = other.name.starts_with(name + "-");
        return std::ranges::any_of(other.modules, [&](const auto& module) {
            const auto provider = is_fork ? catalog::provider_of(module) : std::nullopt;
            return normal_package_name(module) == name || (provider && provider->name == name);
        });
    };
    const auto has_its_name = [&](const std::string& module) { return catalog::may_provide(name, module); };
    if (std::ranges::any_of(environment.packages, stands_in) ||
        std::ranges::any_of(environment.unrecorded, has_its_name))
        return {};
    if (!environment.packages_complete) return {Answer::unknown};
    return Verdict::refusal(
        FindingId::python_package_missing,
        {"packages.requirement-missing", {{"package", subject}, {"requirement", requirement.text()}}});
}

Verdict judge_wheel(const std::string& subject, const python::WheelTag& tag, const System& system,
                    const std::optional<Version>& python) {
    const auto own = tag.python_version();
    if (own && python && python->size() > 1 && tag.abi != "none" &&
        (tag.is_tied_to_python() ? python->first(2) != own : python < own)) {
        return Verdict::refusal(
            FindingId::wheel_platform_mismatch,
            {"plan.needs-python", {{"subject", subject}, {"needed", *own}, {"python", python->first(2)}}});
    }
    if (names_system(tag.platform, system)) return judge_glibc({.subject = subject, .glibc = tag.glibc()}, system);
    return Verdict::refusal(FindingId::wheel_platform_mismatch,
                            {"packages.other-system", {{"subject", subject}, {"system", system_label(system)}}});
}

}  // namespace cudafit::compat
