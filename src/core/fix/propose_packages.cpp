// Fixes that change packages: first the same release in another build, then the nearest release.
#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/extensions.hpp"
#include "core/catalog/known_packages.hpp"
#include "core/check/diagnose.hpp"
#include "core/fix/package_proposer.hpp"
#include "core/fix/propose_requirements.hpp"
#include "core/solve/compose/indexes.hpp"

namespace cudafit::fix {

std::optional<Fix> PackageProposer::best_fix() {
    if (auto fix = is_about({FindingId::numpy_abi_mismatch}) ? numpy_abi_fix() : std::nullopt) return fix;
    const bool damaged = is_about({FindingId::library_corrupt, FindingId::package_damaged});
    if (damaged && subject_.editable) return std::nullopt;
    if (auto fix = damaged ? same_build() : std::nullopt) return fix;
    const Package* leader = &subject_;
    std::string family = catalog::framework_of(subject_.name);
    if (family.empty()) family = catalog::framework_of(catalog::gpu_name_for(subject_.name));
    if (const Package* torch = environment_.find("torch");
        torch != nullptr && check::moves_with(subject_.name, "torch")) {
        if (auto fix = matching_companion(*torch, family)) return fix;
        leader = torch;
        family = "torch";
    }
    if (const Package* jax = environment_.find("jax"); family == "jax" && jax != nullptr) leader = jax;
    const bool for_other_torch = is_about({FindingId::companion_version_mismatch, FindingId::extension_abi_mismatch});
    if (auto fix = for_other_torch && family != "jax" ? required_releases() : std::nullopt) return fix;
    if (auto fix = for_other_torch && family == "jax" ? matching_plugin(*leader) : std::nullopt) return fix;
    // No build can be chosen for an unknown GPU, and another release does not bring a missing library back.
    if (compat::machine_of(snapshot_.host).gpus.empty() ||
        is_about({FindingId::library_missing, FindingId::library_shadowed, FindingId::library_too_old}))
        return std::nullopt;
    if (!family.empty()) return other_build(*leader, family);
    return tied_release(subject_, {TorchChoice::installed, TorchChoice::on_pypi, TorchChoice::any});
}

// The package at fault moves, unless NumPy 1 is the smaller change: the package is a framework, or one of several at
// fault, or alone in using NumPy.
std::optional<Fix> PackageProposer::numpy_abi_fix() {
    const auto older_numpy = [&] {
        return environment_.version < Version{3, 13} ? attempt_here({.name = "numpy", .requirement = "numpy<2"})
                                                     : std::nullopt;
    };
    if (!catalog::builds_of(catalog::framework_of(subject_.name), platform()).empty()) return older_numpy();
    const auto newer_subject = [&]() -> std::optional<Fix> {
        const auto* known = catalog::known_package(subject_.name);
        if (!is_published(subject_) || (known == nullptr && !subject_.origin.empty()) || !subject_.release())
            return std::nullopt;
        const bool listed = known != nullptr && known->numpy_2_since > subject_.release();
        const std::string versions = listed ? ">=" + known->numpy_2_since->text() : ">" + public_version(subject_);
        return attempt_here({.name = subject_.name, .requirement = subject_.name + versions});
    };
    const auto is_further_fault = [&](const Finding& fault) {
        return fault.id == FindingId::numpy_abi_mismatch && fault.subject != subject_.name;
    };
    const bool numpy_first = std::ranges::any_of(verifier_.faults(), is_further_fault) ||
                             staying_demands(verifier_.stack(), "numpy", {subject_.name}).empty();
    if (auto fix = numpy_first ? older_numpy() : newer_subject()) return fix;
    return numpy_first ? newer_subject() : older_numpy();
}

// From its own index, which the environment does not record.
std::optional<Fix> PackageProposer::same_build() {
    const auto* build = catalog::find_build(subject_.name, subject_.version, platform());
    if (build == nullptr || build->distribution != subject_.name || subject_.installer == "conda" || !kept_python())
        return std::nullopt;
    return attempt_here(solve::located(*build, *kept_python(), ""));
}

// The release and variant that go with the installed torch, which stays.
std::optional<Fix> PackageProposer::matching_companion(const Package& torch, const std::string& family) {
    const std::string variant = variant_of(torch);
    const auto& builds = catalog::builds_of(family, platform());
    const bool cpu = torch.gpu_build == false || variant.empty();
    const auto build = std::find_if(builds.rbegin(), builds.rend(), [&](const catalog::Build& other) {
        return (cpu || other.variant == variant) && other.torch.allows(public_version(torch));
    });
    if (build == builds.rend()) return std::nullopt;
    const bool by_address = build->suffix.empty() && !build->on_pypi && !build->platform_tag.empty();
    if (by_address && !environment_.version) return std::nullopt;
    PlannedPackage package = solve::located(*build, environment_.version.value_or(Version{3}), "");
    if (cpu) package = {.name = family, .version = build->version, .requirement = family + "==" + build->version};
    if (auto fix = attempt_here(package)) return fix;
    // It and its torch may be from before NumPy 2.
    if (build->numpy.allows("2.0") || environment_.version >= Version{3, 13}) return std::nullopt;
    return attempt({.python = kept_python().value_or(Version{3}),
                    .packages = {package, {.name = "numpy", .requirement = "numpy<2"}}});
}

// If jax alone has moved, it goes back. Else its parts follow in the CUDA that they have, so that NVIDIA's wheels stay.
std::optional<Fix> PackageProposer::matching_plugin(const Package& jax) {
    if (const Package* jaxlib = environment_.find("jaxlib"); jaxlib != nullptr && &subject_ == &jax) {
        if (auto fix = attempt_here({.name = jax.name, .requirement = jax.name + "==" + public_version(*jaxlib)}))
            return fix;
    }
    const Package* plugin = find_first(environment_.packages, [](const Package& package) {
        return package.cuda && catalog::framework_of(package.name) == "jax";
    });
    if (plugin == nullptr || compat::machine_of(snapshot_.host).gpus.empty()) return std::nullopt;
    Wishes wishes = neighbours_of("jax");
    wishes.push_back(family_wish("jax", "==" + public_version(jax) + "+cu" + plugin->cuda->first(1).text()));
    return attempt_wishes(std::move(wishes));
}

// The other frameworks here that take NVIDIA's libraries from pip, as they are: a new build must share those.
PackageProposer::Wishes PackageProposer::neighbours_of(const std::string& family) const {
    std::vector<Wish> wishes;
    for (const Package& package : environment_.packages) {
        if (!package.cuda || package.gpu_build != true || catalog::framework_of(package.name) == family) continue;
        for (const catalog::Build& build : catalog::builds_of(catalog::framework_of(package.name), platform())) {
            const bool same_cuda = package.variant().empty() ? build.cuda.major() == package.cuda->major()
                                                             : build.variant == package.variant();
            if (build.libraries != catalog::Libraries::ranged &&
                (build.libraries != catalog::Libraries::pinned || family == "torch"))
                continue;
            if (same_cuda && build.version == public_version(package))
                wishes.push_back(family_wish(build.family, "==" + build.version + "+" + build.variant));
        }
    }
    return wishes;
}

// The installed torch as it is, if the family stands on one.
PackageProposer::Wishes PackageProposer::torch_under(const std::string& family) const {
    const Package* torch = environment_.find("torch");
    if (torch == nullptr || !is_among("torch", catalog::families_needed_by(family))) return {};
    const std::string variant = variant_of(*torch);
    return {family_wish("torch", "==" + public_version(*torch) + (variant.empty() ? "" : "+" + variant))};
}

// One that goes with the other frameworks' libraries, on this Python and driver.
std::optional<Fix> PackageProposer::sharing_build(const Package& leader, const std::string& family) {
    Wishes wishes = neighbours_of(family);
    if (wishes.empty()) return std::nullopt;
    append(wishes, torch_under(family));
    return nearest_release(family_wish(family, leader.release() ? "==" + public_version(leader) : ""),
                           releases_open_to(leader), {.wishes = wishes, .python = kept_python(), .keep_driver = true});
}

// Keeps the neighbours' libraries, what pins it, the Python and the driver if it can, and gives them up in turn.
std::optional<Fix> PackageProposer::other_build(const Package& leader, const std::string& family) {
    if (auto fix = sharing_build(leader, family)) return fix;
    const auto holders = holders_of(leader);
    const Wish same = family_wish(family, leader.release() ? "==" + public_version(leader) : "");
    const auto with = [&](Wishes wishes, const std::optional<Version>& python, bool keep_driver) {
        return nearest_release(same, releases_open_to(leader),
                               {.wishes = std::move(wishes), .python = python, .keep_driver = keep_driver});
    };
    const auto beside = torch_under(family);
    // In the same environment the planner takes torchvision along by itself.
    auto anew = beside;
    if (family == "torch" && environment_.find("torchvision") != nullptr) anew.push_back(family_wish("torchvision"));
    for (const bool keep_driver : {true, false}) {
        // Where a driver update alone will do, that is offered by itself.
        if (!keep_driver && is_about({FindingId::driver_too_old, FindingId::ptx_too_new_for_driver})) break;
        auto fix = kept_python() ? with(beside, kept_python(), keep_driver) : std::nullopt;
        if (!fix && keep_driver) fix = other_holders(holders);
        if (!fix) fix = with(anew, std::nullopt, keep_driver);
        if (fix && !neighbours_of(family).empty()) fix->proof = Proof::unproved;
        if (fix) return fix;
    }
    if (holders.empty() || !plan_for({.wishes = {family_wish(family)}})) return std::nullopt;
    return Fix{.summary = {"fixes.held-back", {{"name", leader.name}, {"holders", mapped(holders, &Package::name)}}}};
}

std::optional<Fix> package_fix(Verifier& verifier, PlannerMemory& memory) {
    // Another build of the package would load the same foreign library.
    if (verifier.package() == nullptr || !foreign_library(verifier).empty()) return {};
    const FindingId id = verifier.finding().id;
    if (id == FindingId::package_shadowed) return {};
    PackageProposer proposer(verifier, memory);
    const bool about_requirement = id == FindingId::python_package_conflict || id == FindingId::python_package_missing;
    if (about_requirement || id == FindingId::cudnn_version_mismatch || id == FindingId::library_too_old) {
        if (auto fix = proposer.shared_libraries()) return fix;
    }
    if (!about_requirement) return proposer.best_fix();
    if (auto fix = requirement_fix(verifier)) return fix;
    if (auto fix = proposer.required_releases()) return fix;
    return proposer.best_fix();
}

}  // namespace cudafit::fix
