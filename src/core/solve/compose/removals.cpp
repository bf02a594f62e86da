// What of an environment already is what a plan wants, and what stands in its way.
#include "core/base/strings.hpp"
#include "core/catalog/extensions.hpp"
#include "core/solve/solver.hpp"

namespace cudafit::solve {
namespace {

// pip calls a requirement satisfied by any build of the right version.
bool is_wrong_build(const Package& installed, const PlannedPackage& planned) {
    if (installed.gpu_build == false || installed.variant() == "cpu" || !installed.overwritten_by.empty()) return true;
    if (installed.release() != Version::parse(planned.version)) return false;
    if (planned.kind == PlannedPackage::Kind::compiled) return true;
    if (!installed.variant().empty()) return installed.variant() != planned.variant;
    return planned.name.starts_with("torch") && installed.cuda && planned.cuda &&
           !planned.cuda->starts_with(*installed.cuda);
}

// xformers has one version for all its builds, so where its files do not tell, it is taken to be for torch's old CUDA.
bool is_left_behind(const Package& installed, const PlannedPackage& planned, const PythonEnvironment& environment,
                    const std::vector<PlannedPackage>& packages) {
    const Package* old_torch = environment.find("torch");
    const PlannedPackage* new_torch = find_by(packages, &PlannedPackage::name, "torch");
    if (old_torch == nullptr || new_torch == nullptr || !old_torch->cuda || !new_torch->cuda || !planned.cuda ||
        new_torch->cuda->starts_with(*old_torch->cuda) || installed.version != planned.version)
        return false;
    const bool tells = installed.cuda && installed.cuda->size() > 1;
    return is_among("torch", catalog::families_needed_by(planned.name)) &&
           !(tells && installed.cuda->first(2) == planned.cuda->first(2));
}

// An extension's wheels for different releases of torch may have one version, and pip keeps the installed one.
bool was_built_for_old_torch(const Package& installed, const PlannedPackage& planned,
                             const PythonEnvironment& environment, const std::vector<PlannedPackage>& packages) {
    const Package* old_torch = environment.find("torch");
    const PlannedPackage* new_torch = find_by(packages, &PlannedPackage::name, "torch");
    return old_torch != nullptr && new_torch != nullptr && installed.version == planned.version &&
           old_torch->release() != Version::parse(new_torch->version) &&
           is_among("torch", catalog::extension_named(planned.name).needs);
}

// Distributions of one project write the same files. JAX's are parts of each other.
bool shares_files(const Package& installed, const PlannedPackage& planned) {
    const std::string family = catalog::family_of(planned.name);
    return installed.name != planned.name && !family.empty() &&
           ((family != "jax" && catalog::family_of(installed.name) == family) ||
            is_among(installed.name, catalog::cpu_twins_of(family)));
}

}  // namespace

bool is_satisfied(const PythonEnvironment& environment, const PlannedPackage& planned) {
    const Package* installed = environment.find(planned.name);
    if (installed == nullptr) return false;
    if (planned.kind == PlannedPackage::Kind::plain) {
        const auto wish = parse_wish(planned.requirement);
        return wish && wish->versions.allows(installed->version);
    }
    const bool same_cuda = !installed->cuda || !planned.cuda || installed->cuda->major() == planned.cuda->major();
    const bool same_variant = installed->variant().empty() ? installed->gpu_build != false && same_cuda
                                                           : installed->variant() == planned.variant;
    return planned.kind == PlannedPackage::Kind::wheel && same_variant &&
           before(installed->version, "+") == planned.version;
}

std::vector<std::string> removals_from(const PythonEnvironment& environment,
                                       const std::vector<PlannedPackage>& packages) {
    std::vector<std::string> removals;
    for (const auto& planned : packages) {
        // pip skips a wheel whose version is installed, whatever is in it.
        if (planned.given_wheel && environment.find(planned.name) != nullptr) add_once(removals, planned.name);
        if (planned.kind == PlannedPackage::Kind::plain || planned.kind == PlannedPackage::Kind::manual) continue;
        bool files_go = false;
        for (const auto& installed : environment.packages) {
            if (!shares_files(installed, planned)) continue;
            add_once(removals, installed.name);
            files_go = true;
        }
        const Package* same = environment.find(planned.name);
        if (same != nullptr &&
            (files_go || is_wrong_build(*same, planned) || is_left_behind(*same, planned, environment, packages) ||
             was_built_for_old_torch(*same, planned, environment, packages) ||
             ((same->installer == "conda" || same->version == planned.version) && !is_satisfied(environment, planned))))
            add_once(removals, same->name);
    }
    return removals;
}

}  // namespace cudafit::solve
