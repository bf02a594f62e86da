// Fixes that change packages: first the same release in another build, then the nearest release.
#include <fmt/format.h>

#include "core/base/lists.hpp"
#include "core/base/strings.hpp"

#include "core/catalog/known_packages.hpp"
#include "core/check/diagnose.hpp"
#include "core/compat/requirements.hpp"
#include "core/fix/proposals.hpp"
#include "core/fix/simulate.hpp"
#include "core/solve/compose/compose.hpp"
#include "core/solve/compose/indexes.hpp"
#include "core/solve/search/search.hpp"

namespace cudafit::fix {
namespace {

using python::VersionRange;
using solve::Wish;

constexpr int most_releases_tried = 12;

Wish family_wish(const std::string& family, std::string_view versions = "") {
    return solve::with_versions({.name = family, .family = family}, versions);
}

std::string public_version(const Package& package) { return std::string(before(package.version, "+")); }

// What the packages that no action replaces ask of `name`, each by its own name.
std::map<std::string, VersionRange> demands_on(const Snapshot& snapshot, const std::string& name,
                                               const std::vector<std::string>& replaced) {
    std::map<std::string, VersionRange> demands;
    for (const Package& package : snapshot.main_environment()->packages) {
        if (std::ranges::any_of(replaced, [&](const auto& other) {
                return other == package.name || check::moves_with(package.name, other);
            }))
            continue;
        for (const auto& requirement :
             compat::requirements_of(package, snapshot.main_environment(), snapshot.host.system)) {
            if (requirement.name == name) demands[package.name] = demands[package.name].with(requirement.versions);
        }
    }
    return demands;
}

class PackageProposer {
public:
    PackageProposer(Verifier& verifier, PlannerMemory& memory)
        : verifier_(verifier),
          memory_(memory),
          snapshot_(verifier.snapshot()),
          environment_(*verifier.environment()),
          subject_(*verifier.package()) {}

    std::optional<Fix> best_fix() {
        if (auto fix = is_about({FindingId::numpy_abi_mismatch}) ? older_numpy() : std::nullopt) return fix;
        if (auto fix = is_about({FindingId::python_package_conflict}) ? required_releases() : std::nullopt) return fix;
        const Package* leader = &subject_;
        std::string family = catalog::family_of(subject_.name);
        if (family.empty()) family = catalog::family_of(catalog::gpu_name_for(subject_.name));
        if (const Package* torch = environment_.find("torch");
            torch != nullptr && check::moves_with(subject_.name, "torch")) {
            if (auto fix = matching_companion(*torch, family)) return fix;
            leader = torch;
            family = "torch";
        }
        if (const Package* jax = environment_.find("jax"); family == "jax" && jax != nullptr) leader = jax;
        // No build can be chosen for an unknown GPU, and another release does not bring a missing library back.
        if (family.empty() || compat::machine_of(snapshot_.host).gpus.empty() ||
            is_about({FindingId::library_missing, FindingId::library_shadowed, FindingId::library_too_old}))
            return std::nullopt;
        return other_build(*leader, family);
    }

private:
    bool is_about(std::initializer_list<FindingId> ids) const { return is_among(verifier_.finding().id, ids); }
    catalog::Platform platform() const { return catalog::platform_of(snapshot_.host.system); }

    // "cu121".
    std::string variant_of(const Package& package) const {
        if (!package.variant().empty()) return package.variant();
        if (package.cuda) return "cu" + replace_all(package.cuda->first(2).text(), ".", "");
        const auto* build = catalog::find_build(package.name, package.version, platform());
        return build == nullptr ? "" : build->variant;
    }

    // All that the planner reads of an environment before it says what to remove.
    std::string question_of(const solve::Request& request) const {
        std::string question = fmt::format(
            "{} {} {} {} {} {} {} {}", request.keep_driver, request.python.has_value(),
            kept_python().value_or(Version{}).text(), static_cast<int>(environment_.kind), environment_.has_pip,
            environment_.bits.value_or(0), environment_.free_threaded, environment_.externally_managed);
        for (const Wish& wish : request.wishes) question += " " + wish.text;
        for (const Package& package : environment_.packages)
            question += check::moves_with(package.name, "torch") ? "," + package.name : "";
        const compat::Machine machine = compat::machine_of(snapshot_);
        for (const Toolkit& toolkit : machine.toolkits) question += "\n" + toolkit.root;
        for (const Cudnn& cudnn : machine.cudnns) question += "\n" + cudnn.library;
        return question;
    }

    const std::optional<Plan>& plan_for(const solve::Request& request) {
        const auto [answer, is_new] = memory_.plans.try_emplace(question_of(request));
        if (is_new) answer->second = solve::find_plan(snapshot_, request);
        return answer->second;
    }

    // Makes it a plan for this environment, without what is there already.
    void reduce_to_changes(Plan& plan) const {
        plan.environment = environment_.prefix;
        plan.interpreter = environment_.interpreter.empty() ? "python" : environment_.interpreter;
        plan.removals = solve::removals_from(environment_, plan.packages);
        const PlannedPackage* own = find_by(plan.packages, &PlannedPackage::name, subject_.name);
        const bool same_release = own != nullptr && Version::parse(own->version) == subject_.release() &&
                                  check::moves_with(subject_.name, "torch");
        if (same_release || is_about({FindingId::library_corrupt, FindingId::wheel_platform_mismatch}))
            add_once(plan.removals, subject_.name);
        // JAX brings its parts, but pip would leave those for another CUDA.
        const PlannedPackage* whole =
            own != nullptr ? nullptr : find_by(plan.packages, &PlannedPackage::name, catalog::family_of(subject_.name));
        const std::string kept = whole == nullptr ? "" : whole->name;
        for (const Package& part : environment_.packages) {
            if (whole != nullptr && whole->cuda && part.cuda && part.cuda->major() != whole->cuda->major() &&
                check::moves_with(part.name, kept))
                add_once(plan.removals, part.name);
        }
        std::erase_if(plan.packages, [&](const PlannedPackage& planned) {
            return planned.name != kept && solve::is_satisfied(environment_, planned) &&
                   !is_among(planned.name, plan.removals);
        });
    }

    std::optional<Fix> attempt(Plan plan) {
        if (!plan.new_environment) reduce_to_changes(plan);
        const auto has_packages = [](const Fix& stage) { return stage.scope == Fix::Scope::package; };
        std::erase_if(plan.stages, has_packages);
        append(plan.stages,
               filtered(solve::package_stages(snapshot_, plan,
                                              solve::installer_for(snapshot_, plan, solve::Installer::automatic)),
                        has_packages));
        auto fix = plan.packages.empty() ? std::nullopt : verified_fix(verifier_, plan);
        const auto stack = solve::stack_of(plan);
        if (!fix || stack.empty()) return fix;
        fix->summary = {"fixes.switch-to", {{"stack", stack}}};
        if (plan.driver && plan.driver->assumed_at_least && !compat::machine_of(snapshot_.host).gpus.empty())
            fix->summary = {"fixes.switch-to-with-driver",
                            {{"stack", stack}, {"needed", *plan.driver->assumed_at_least}}};
        return fix;
    }

    // A change that does not depend on the GPU or the driver, in the environment as it is.
    std::optional<Fix> attempt_here(PlannedPackage package) {
        return attempt({.python = kept_python().value_or(Version{3}), .packages = {std::move(package)}});
    }

    // NumPy 1 if the other packages take it, else the subject's first release for NumPy 2.
    std::optional<Fix> older_numpy() {
        auto fix = environment_.version < Version{3, 13} ? attempt_here({.name = "numpy", .requirement = "numpy<2"})
                                                         : std::nullopt;
        const auto* known = catalog::known_package(subject_.name);
        if (fix || known == nullptr || !known->numpy_2_since) return fix;
        return attempt_here(
            {.name = subject_.name, .requirement = subject_.name + ">=" + known->numpy_2_since->text()});
    }

    // What the subject asks for and does not have. The planner chooses among CUDA builds, and pip among the rest.
    std::optional<Fix> required_releases() {
        for (const auto& requirement : compat::requirements_of(subject_, &environment_, snapshot_.host.system)) {
            if (!compat::judge_requirement(subject_.name, requirement, environment_).refused()) continue;
            const std::string versions = requirement.versions.text();
            const std::string family = catalog::family_of(requirement.name);
            if (family.empty())
                return attempt_here({.name = requirement.name, .requirement = requirement.name + versions});
            const auto& plan =
                plan_for({.wishes = {family_wish(family, versions)}, .python = kept_python(), .keep_driver = true});
            return plan ? attempt(*plan) : std::nullopt;
        }
        return std::nullopt;
    }

    // The release and variant that go with the installed torch, which stays.
    std::optional<Fix> matching_companion(const Package& torch, const std::string& family) {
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
        return attempt_here(package);
    }

    // The other frameworks here that take NVIDIA's libraries from pip, as they are: a new build must share those.
    std::vector<Wish> neighbours_of(const std::string& family) const {
        std::vector<Wish> wishes;
        for (const Package& package : environment_.packages) {
            if (!package.cuda || package.gpu_build != true || catalog::family_of(package.name) == family) continue;
            for (const catalog::Build& build : catalog::builds_of(catalog::family_of(package.name), platform())) {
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

    // `request` holds the wishes that go with each release. `pinned`: no other release is allowed.
    std::optional<Fix> nearest_release(const Wish& same, bool pinned, solve::Request request) {
        request.wishes.insert(request.wishes.begin(), same);
        const auto& present = plan_for(request);
        if (auto fix = present ? attempt(*present) : std::nullopt; fix || pinned) return fix;
        const auto [near, is_new] = memory_.near_releases.try_emplace(question_of(request));
        if (is_new) near->second = releases_near(same, request);
        int tried = 0;
        for (const Wish& wish : near->second) {
            request.wishes.front() = wish;
            if (tried >= most_releases_tried && !wish.versions.empty()) continue;
            const auto& plan = plan_for(request);
            if (auto fix = plan ? attempt(*plan) : std::nullopt) return fix;
            tried += plan ? 1 : 0;
        }
        return std::nullopt;
    }

    // The nearest first, and at last any. None if not even that has a plan.
    std::vector<Wish> releases_near(const Wish& same, solve::Request request) {
        request.wishes.front() = family_wish(same.family);
        if (!plan_for(request)) return {};
        compat::Machine machine = compat::machine_of(snapshot_);
        if (!request.keep_driver || !machine.driver) machine = compat::with_newest_driver(machine);
        machine.python = request.python;
        auto wishes =
            filtered(solve::wishes_near(same, machine), [&](const Wish& wish) { return wish.text != same.text; });
        wishes.push_back(request.wishes.front());
        return wishes;
    }

    std::optional<Version> kept_python() const {
        return environment_.version ? std::optional(environment_.version->first(2)) : std::nullopt;
    }

    // The packages that pin its present release.
    std::vector<std::string> holders_of(const Package& leader) const {
        std::vector<std::string> holders;
        for (const auto& [name, versions] : demands_on(snapshot_, leader.name, {leader.name})) {
            if (!versions.pinned().empty() && versions.releases().allows(leader.version)) holders.push_back(name);
        }
        return holders;
    }

    // The installed torch as it is, if the family stands on one.
    std::vector<Wish> torch_under(const std::string& family) const {
        const Package* torch = environment_.find("torch");
        if (torch == nullptr || !is_among("torch", catalog::families_needed_by(family))) return {};
        const std::string variant = variant_of(*torch);
        return {family_wish("torch", "==" + public_version(*torch) + (variant.empty() ? "" : "+" + variant))};
    }

    // Keeps the neighbours' libraries, the driver and the Python if it can, and gives them up in turn.
    std::optional<Fix> other_build(const Package& leader, const std::string& family) {
        const auto beside = torch_under(family);
        const auto holders = holders_of(leader);
        const Wish same = family_wish(family, leader.release() ? "==" + public_version(leader) : "");
        const auto with = [&](std::vector<Wish> wishes, const std::optional<Version>& python, bool keep_driver) {
            return nearest_release(same, !holders.empty(),
                                   {.wishes = std::move(wishes), .python = python, .keep_driver = keep_driver});
        };
        auto sharing = neighbours_of(family);
        const bool shares = !sharing.empty();
        append(sharing, beside);
        if (auto fix = shares ? with(sharing, kept_python(), true) : std::nullopt) return fix;
        // In the same environment the planner takes torchvision along by itself.
        auto anew = beside;
        if (family == "torch" && environment_.find("torchvision") != nullptr)
            anew.push_back(family_wish("torchvision"));
        for (const bool keep_driver : {true, false}) {
            // Where a driver update alone will do, that is offered by itself.
            if (!keep_driver && is_about({FindingId::driver_too_old, FindingId::ptx_too_new_for_driver})) break;
            auto fix = kept_python() ? with(beside, kept_python(), keep_driver) : std::nullopt;
            if (!fix) fix = with(anew, std::nullopt, keep_driver);
            if (fix && shares) fix->proof = Proof::unproved;
            if (fix) return fix;
        }
        if (holders.empty() || !plan_for({.wishes = {family_wish(family)}})) return std::nullopt;
        return Fix{.summary = {"fixes.held-back", {{"name", leader.name}, {"holders", holders}}}};
    }

    Verifier& verifier_;
    PlannerMemory& memory_;
    const Snapshot& snapshot_;
    const PythonEnvironment& environment_;
    const Package& subject_;
};

}  // namespace

void narrow_requirements(const Snapshot& snapshot, std::vector<Action>& actions) {
    if (snapshot.main_environment() == nullptr || !actions_of<CreateEnvironment>(actions).empty()) return;
    std::vector<std::string> replaced;
    std::vector<PlannedPackage*> open;
    for (Action& action : actions) {
        auto* installation = std::get_if<InstallPackages>(&action);
        if (installation == nullptr || installation->environment.tool == Destination::Tool::conda) continue;
        for (PlannedPackage& package : installation->packages) {
            replaced.push_back(package.name);
            if (package.kind == PlannedPackage::Kind::plain) open.push_back(&package);
        }
    }
    for (PlannedPackage* package : open) {
        auto wanted = python::parse_requirement(package->requirement);
        if (!wanted) continue;
        for (const auto& [name, demand] : demands_on(snapshot, package->name, replaced)) {
            const auto top = top_of(wanted->versions);
            if (!top || demand.allows(*top) || !top_of(wanted->versions.with(demand))) continue;
            wanted->versions = wanted->versions.with(demand);
            package->requirement = wanted->text();
        }
    }
}

std::optional<Fix> package_fix(Verifier& verifier, PlannerMemory& memory) {
    // Another build of the package would load the same foreign library.
    if (verifier.package() == nullptr || !foreign_library(verifier).empty()) return {};
    return PackageProposer(verifier, memory).best_fix();
}

}  // namespace cudafit::fix
