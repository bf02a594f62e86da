// Asks the planner, and makes a verified fix of its answer.
#include <fmt/format.h>

#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/extensions.hpp"
#include "core/check/diagnose.hpp"
#include "core/fix/package_proposer.hpp"
#include "core/solve/compose/compose.hpp"
#include "core/solve/search/search.hpp"

namespace cudafit::fix {
namespace {

constexpr int most_releases_tried = 12;

}  // namespace

bool PackageProposer::is_about(std::initializer_list<FindingId> ids) const {
    return is_among(verifier_.finding().id, ids);
}

std::string PackageProposer::variant_of(const Package& package) const {
    if (!package.variant().empty()) return package.variant();
    if (package.cuda) return "cu" + replace_all(package.cuda->first(2).text(), ".", "");
    const auto* build = catalog::find_build(package.name, package.version, platform());
    return build == nullptr ? "" : build->variant;
}

// All that the planner reads of an environment before it says what to remove.
std::string PackageProposer::question_of(const solve::Request& request) const {
    std::string question =
        fmt::format("{} {} {} {} {} {} {} {}", request.keep_driver, request.python.has_value(),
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

const std::optional<Plan>& PackageProposer::plan_for(const solve::Request& request) {
    const auto [answer, is_new] = memory_.plans.try_emplace(question_of(request));
    if (is_new) answer->second = solve::find_plan(snapshot_, request);
    return answer->second;
}

// Makes it a plan for this environment, without what is there already.
void PackageProposer::reduce_to_changes(Plan& plan) const {
    plan.environment = environment_.prefix;
    plan.interpreter = environment_.interpreter.empty() ? "python" : environment_.interpreter;
    // A companion that is pinned by a package that stays does not follow the planner to a later release.
    const auto replaced = mapped(plan.packages, &PlannedPackage::name);
    std::erase_if(plan.packages, [&](const PlannedPackage& planned) {
        const Package* present = check::moves_with(planned.name, "torch") ? environment_.find(planned.name) : nullptr;
        return present != nullptr &&
               std::ranges::any_of(staying_demands(verifier_.stack(), planned.name, replaced), [&](const auto& demand) {
                   const python::VersionRange releases = demand.requirement.versions.releases();
                   return releases.allows(present->version) && !releases.allows(planned.version);
               });
    });
    plan.removals = solve::removals_from(environment_, plan.packages);
    const PlannedPackage* own = find_by(plan.packages, &PlannedPackage::name, subject_.name);
    // Where torch comes back to a companion, that one is as it should be.
    const bool is_rejoined = own != nullptr && own->variant == variant_of(subject_) && plan.packages.size() > 1 &&
                             is_about({FindingId::companion_version_mismatch, FindingId::extension_abi_mismatch});
    const bool same_release = own != nullptr && Version::parse(own->version) == subject_.release() &&
                              check::moves_with(subject_.name, "torch") && !is_rejoined;
    if (same_release ||
        is_about({FindingId::library_corrupt, FindingId::package_damaged, FindingId::wheel_platform_mismatch}))
        add_once(plan.removals, subject_.name);
    // JAX brings its parts, but pip would leave those for another CUDA.
    const bool misses_parts = subject_.name == "jax" && is_about({FindingId::companion_version_mismatch});
    const PlannedPackage* whole = own != nullptr && !misses_parts ? nullptr
                                                                  : find_by(plan.packages, &PlannedPackage::name,
                                                                            catalog::framework_of(subject_.name));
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

std::optional<Fix> PackageProposer::attempt(Plan plan) {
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
    const bool is_repair = is_about({FindingId::library_corrupt, FindingId::package_damaged});
    fix->summary = {is_repair ? "fixes.install-again" : "fixes.switch-to", {{"stack", stack}}};
    if (plan.driver && plan.driver->assumed_at_least && !compat::machine_of(snapshot_.host).gpus.empty())
        fix->summary = {"fixes.switch-to-with-driver", {{"stack", stack}, {"needed", *plan.driver->assumed_at_least}}};
    return fix;
}

std::optional<Fix> PackageProposer::attempt_wishes(Wishes wishes, const std::vector<PlannedPackage>& more) {
    std::optional<Plan> plan = plan_for({.wishes = std::move(wishes), .python = kept_python(), .keep_driver = true});
    if (!plan) return std::nullopt;
    std::erase_if(plan->packages, [&](const PlannedPackage& planned) {
        return find_by(more, &PlannedPackage::name, planned.name) != nullptr;
    });
    append(plan->packages, more);
    return attempt(std::move(*plan));
}

std::optional<Fix> PackageProposer::attempt_here(PlannedPackage package) {
    return attempt({.python = kept_python().value_or(Version{3}), .packages = {std::move(package)}});
}

std::optional<Fix> PackageProposer::attempt_from_pypi(const Plan& plan, solve::Request request) {
    const Package* present = environment_.find("torch");
    const PlannedPackage* planned = find_by(plan.packages, &PlannedPackage::name, "torch");
    if (present == nullptr || planned == nullptr || planned->index.empty() || request.wishes.front().family != "torch")
        return std::nullopt;
    const auto* old_build = catalog::find_build("torch", present->version, platform());
    const auto* build = catalog::find_build("torch", planned->version, platform());
    if (old_build == nullptr || build == nullptr || !old_build->on_pypi || !build->on_pypi) return std::nullopt;
    request.wishes.front() = family_wish("torch", "==" + build->version + "+" + build->variant);
    const auto& other = plan_for(request);
    return other ? attempt(*other) : std::nullopt;
}

std::optional<Fix> PackageProposer::nearest_release(const Wish& same, const python::VersionRange& allowed,
                                                    solve::Request request) {
    const auto is_allowed = [&](const Wish& wish) { return can_be_met(allowed.releases().with(wish.versions)); };
    request.wishes.insert(request.wishes.begin(), same);
    if (is_allowed(same)) {
        const auto& present = plan_for(request);
        if (auto fix = present ? attempt(*present) : std::nullopt; fix || !allowed.pinned().empty()) return fix;
    }
    const auto [near, is_new] = memory_.near_releases.try_emplace(question_of(request));
    if (is_new) near->second = releases_near(same, request);
    int tried = 0;
    for (const Wish& wish : near->second) {
        request.wishes.front() = wish;
        if ((tried >= most_releases_tried && !wish.versions.empty()) || !is_allowed(wish)) continue;
        const auto& plan = plan_for(request);
        if (auto fix = plan ? attempt_from_pypi(*plan, request) : std::nullopt) return fix;
        if (auto fix = plan ? attempt(*plan) : std::nullopt) return fix;
        tried += plan ? 1 : 0;
    }
    return std::nullopt;
}

// The nearest first, and at last any. None if not even that has a plan.
PackageProposer::Wishes PackageProposer::releases_near(const Wish& same, solve::Request request) {
    request.wishes.front() = family_wish(same.family);
    if (!plan_for(request)) return {};
    compat::Machine machine = compat::machine_of(snapshot_);
    if (!request.keep_driver || !machine.driver) machine = compat::with_newest_driver(machine);
    machine.python = request.python;
    auto wishes = filtered(solve::wishes_near(same, machine), [&](const Wish& wish) { return wish.text != same.text; });
    wishes.push_back(request.wishes.front());
    return wishes;
}

}  // namespace cudafit::fix
