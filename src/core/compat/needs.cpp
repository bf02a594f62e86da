#include "core/compat/needs.hpp"

#include <algorithm>

#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/libraries.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/compat/driver.hpp"
#include "core/compat/gpu_code.hpp"
#include "core/compat/requirements.hpp"
#include "core/compat/toolkit.hpp"

namespace cudafit::compat {
namespace {

bool takes_later_libraries(const catalog::Build& build) {
    return build.libraries == catalog::Libraries::ranged || build.libraries == catalog::Libraries::toolkit;
}

Version newest_libraries(const Version& cuda, bool takes_later) {
    const Version last{cuda.major(), 99};
    return (takes_later && has_libraries_for(last, cuda)) || cuda.size() == 1 ? last : cuda;
}

}  // namespace

Needs needs_of(const catalog::Build& build) {
    return {.subject = build.label(),
            .code = declared_code(build.targets, build.cuda),
            .cuda = build.cuda,
            .libraries = newest_libraries(build.cuda, takes_later_libraries(build)),
            .glibc = build.glibc};
}

Needs needs_of(const Binary& binary) {
    return {.subject = file_name(binary.path),
            .code = binary.code,
            .cuda = binary.cuda,
            .libraries = libraries_of(binary),
            .glibc = binary.glibc};
}

std::optional<Version> libraries_of(const Binary& binary) {
    if (!binary.cuda || !catalog::is_main_library(file_name(binary.path))) return std::nullopt;
    return newest_libraries(*binary.cuda, true);
}

Needs needs_of(const Package& package, const PythonEnvironment* environment, const System& system) {
    return {.subject = std::string(trim(package.name + " " + package.version)),
            .code = declared_code(package.targets, package.cuda),
            .cuda = package.cuda,
            .libraries = libraries_of(package, environment, system),
            .glibc = tagged_glibc(package),
            .requirements = requirements_of(package, environment, system)};
}

std::optional<Version> libraries_of(const Package& package, const PythonEnvironment* environment,
                                    const System& system) {
    const auto& builds = catalog::builds_of(catalog::family_of(package.name), catalog::platform_of(system));
    if (!package.cuda || builds.empty()) return std::nullopt;
    const bool borrows = builds.back().libraries == catalog::Libraries::none;
    const Package* torch = borrows && environment != nullptr ? environment->find("torch") : nullptr;
    if (torch != nullptr && torch != &package && torch->cuda) return libraries_of(*torch, nullptr, system);

    // A release may be listed once for each source of its libraries. One that is not listed was built elsewhere.
    bool listed = false;
    bool takes_later = false;
    for (const catalog::Build& build : builds) {
        if (!build.cuda.starts_with(*package.cuda) || build.version != before(package.version, "+")) continue;
        listed = true;
        takes_later = takes_later || takes_later_libraries(build);
    }
    return newest_libraries(*package.cuda, takes_later || !listed);
}

std::optional<Version> tagged_glibc(const Package& package) {
    std::optional<Version> oldest;
    for (const std::string& tag : package.wheel_tags) {
        const auto glibc = python::WheelTag::parse(tag).glibc();
        if (!glibc) return std::nullopt;
        oldest = std::min(oldest.value_or(*glibc), *glibc);
    }
    return oldest;
}

Verdict judge_glibc(const Needs& needs, const System& system) {
    if (!needs.glibc || !system.glibc || *needs.glibc <= *system.glibc) return {};
    return Verdict::refusal(
        FindingId::glibc_too_old,
        {"compat.needs-glibc", {{"subject", needs.subject}, {"needed", *needs.glibc}, {"glibc", *system.glibc}}},
        needs.glibc);
}

Verdict judge_platform(const Needs& needs, const System& system) {
    const auto limits = catalog::windows_limits(system);
    if (!limits || !needs.cuda || needs.cuda->first(2) <= limits->safe_toolkit) return {};
    const bool may_load = needs.cuda->first(2) <= limits->last_toolkit;
    return {may_load ? Answer::degraded : Answer::no,
            FindingId::wheel_platform_mismatch,
            {may_load ? "compat.unofficial-on-windows" : "compat.beyond-windows",
             {{"subject", needs.subject}, {"system", system_label(system)}, {"last", limits->safe_toolkit}}},
            limits->safe_toolkit};
}

Answer cudnn_serves(const Library& cudnn, const Package& package) {
    const auto& wanted = package.cudnn;
    if (cudnn.cudnn && wanted && cudnn.cudnn->major() == wanted->major() && cudnn.cudnn->minor() < wanted->minor())
        return Answer::no;
    return cudnn.cuda_major && package.cuda && cudnn.cuda_major != package.cuda->major() ? Answer::degraded
                                                                                         : Answer::yes;
}

// From toolset 14.40, std::mutex is laid out in a way that crashes older runtimes.
// https://github.com/microsoft/STL/wiki/Changelog#vs-2022-1710
bool vc_runtime_serves(const PackageDemands& demands) {
    const Version first_new_mutex{14, 40};
    return demands.toolset < first_new_mutex || demands.vc_runtime_version.value_or(first_new_mutex) >= first_new_mutex;
}

Verdict judge(const Needs& needs, const Machine& machine) {
    Verdict verdict;
    for (const Gpu& gpu : machine.gpus) verdict.worsen(judge_code(needs, gpu, machine));
    // Behind PTX that the driver cannot read may stand a driver that cannot even start the runtime.
    const bool about_ptx = verdict.id == FindingId::ptx_too_new_for_driver;
    if (verdict.refused() && !about_ptx) return verdict;
    Verdict below = judge_platform(needs, machine.system);
    if (!below.refused()) below.worsen(judge_driver(needs, machine));
    if (below.refused()) return below;
    verdict.worsen(std::move(below));
    verdict.worsen(judge_glibc(needs, machine.system));
    return verdict;
}

}  // namespace cudafit::compat
