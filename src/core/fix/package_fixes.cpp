// Fixes that change packages: first the same release in another build, then the nearest release.
#include "core/base/strings.hpp"
#include "core/catalog/builds.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/fix/trial.hpp"
#include "core/solve/compose/indexes.hpp"
#include "core/solve/compose/package_steps.hpp"
#include "core/solve/search/conflict.hpp"

namespace cudafit::fix {
namespace {

constexpr std::size_t most_releases_tried = 12;

solve::Wish family_wish(const std::string& family, std::string_view versions = "") {
    return solve::with_versions({.name = family, .family = family}, versions);
}

std::string public_version(const Package& package) { return std::string(before(package.version, "+")); }

bool has_one_of(const Finding& finding, std::initializer_list<FindingId> ids) { return is_among(finding.id, ids); }

// "==2.4.1+cu121" for an official build, which also holds the planner to its variant.
std::string exact_build(const Package& package, const Snapshot& snapshot) {
    std::string variant = package.variant();
    if (variant.empty() && package.cuda) variant = "cu" + replace_all(package.cuda->first(2).text(), ".", "");
    const auto* build = catalog::find_build(package.name, package.version, catalog::platform_of(snapshot.host.system));
    if (variant.empty() && build != nullptr) variant = build->variant;
    return "==" + public_version(package) + (variant.empty() ? "" : "+" + variant);
}

// Leaves out what the environment has already, and words the rest as commands again.
Plan reduced_to_changes(const Snapshot& snapshot, Plan plan) {
    const PythonEnvironment* environment = snapshot.main_environment();
    if (plan.new_environment || environment == nullptr) return plan;
    std::erase_if(plan.packages, [&](const PlannedPackage& package) {
        return solve::is_satisfied(*environment, package) && !is_among(package.name, plan.removals);
    });
    std::erase_if(plan.stages, [](const Fix& stage) { return stage.scope == Fix::Scope::package; });
    for (auto& stage : package_stages(snapshot, plan, installer_for(snapshot, plan, solve::Installer::automatic))) {
        if (stage.scope == Fix::Scope::package) plan.stages.push_back(std::move(stage));
    }
    return plan;
}

// Extensions are built against one torch, and the rules cannot foresee how they take to another.
void warn_of_extensions(const Trial& trial, const Plan& plan, Fix& fix) {
    const PythonEnvironment& environment = *trial.snapshot().main_environment();
    const Package* torch = environment.find("torch");
    const auto planned = std::ranges::find(plan.packages, "torch", &PlannedPackage::name);
    if (torch == nullptr || planned == plan.packages.end() || planned->version == public_version(*torch)) return;
    std::vector<std::string> names;
    for (const auto& package : environment.packages) {
        const bool extension =
            !package.built_for_torch.empty() ||
            (!package.binaries.empty() && std::ranges::any_of(package.requirements, [](const std::string& line) {
                return line.starts_with("torch");
            }));
        if (extension && std::ranges::find(plan.packages, package.name, &PlannedPackage::name) == plan.packages.end()) {
            names.push_back(package.name);
        }
    }
    if (!names.empty()) fix.actions.push_back(Manual::say({"fixes.rebuild-extensions", {{"names", names}}}));
}

std::optional<Fix> attempt_plan(const Trial& trial, const std::optional<Plan>& found) {
    if (!found) return std::nullopt;
    Plan plan = *found;
    const std::string& subject = trial.finding().subject;
    const bool files_are_bad =
        has_one_of(trial.finding(), {FindingId::library_corrupt, FindingId::wheel_platform_mismatch});
    if (files_are_bad && !plan.new_environment) add_once(plan.removals, subject);
    plan = reduced_to_changes(trial.snapshot(), std::move(plan));
    auto fix = plan.packages.empty() ? std::nullopt : trial.attempt(plan);
    if (!fix) return fix;
    const auto stack = solve::stack_of(plan);
    if (!stack.empty()) fix->summary = {"fixes.switch-to", {{"stack", stack}}};
    if (plan.driver && plan.driver->reason.key == "plan.driver-assumed" &&
        !compat::machine_of(trial.snapshot()).gpus.empty()) {
        fix->summary = {"fixes.switch-to-with-driver",
                        {{"stack", stack}, {"needed", plan.driver->reason.argument("needed")}}};
    }
    warn_of_extensions(trial, plan, *fix);
    return fix;
}

// A change that does not depend on the GPU or the driver, in the environment as it is.
Plan plan_of_requirement(const Trial& trial, PlannedPackage package) {
    const PythonEnvironment& environment = *trial.snapshot().main_environment();
    return {.python = environment.version.value_or(Version{3}).first(2),
            .environment = environment.prefix,
            .interpreter = environment.interpreter.empty() ? "python" : environment.interpreter,
            .packages = {std::move(package)}};
}

std::optional<Fix> older_numpy(const Trial& trial) {
    if (trial.snapshot().main_environment()->version >= Version{3, 13}) return std::nullopt;
    return attempt_plan(trial, plan_of_requirement(trial, {.name = "numpy", .requirement = "numpy<2"}));
}

// The release and variant that go with the installed torch, which stays.
std::optional<Fix> matching_companion(const Trial& trial, const Package& torch, const std::string& family) {
    const auto variant =
        python::VersionRange::parse(exact_build(torch, trial.snapshot())).value_or(python::VersionRange{}).local();
    const auto& builds = catalog::builds_of(family, catalog::platform_of(trial.snapshot().host.system));
    const bool cpu = torch.gpu_build == false || variant.empty();
    const auto build = std::find_if(builds.rbegin(), builds.rend(), [&](const catalog::Build& other) {
        return other.torch.allows(public_version(torch)) && (cpu || other.variant == variant);
    });
    if (build == builds.rend()) return std::nullopt;
    const PythonEnvironment& environment = *trial.snapshot().main_environment();
    const bool by_address = build->suffix.empty() && !build->on_pypi && !build->platform_tag.empty();
    if (by_address && !environment.version) return std::nullopt;
    PlannedPackage package = solve::located(*build, environment.version.value_or(Version{3}), "");
    if (cpu) package = {.name = family, .version = build->version, .requirement = family + "==" + build->version};
    Plan plan = plan_of_requirement(trial, package);
    if (trial.package()->release() == build->release()) plan.removals = {family};
    return attempt_plan(trial, plan);
}

std::optional<Fix> nearest_release(const Trial& trial, const Package& leader, const std::string& family,
                                   solve::Request request) {
    const Snapshot& snapshot = trial.snapshot();
    const Package* torch = snapshot.main_environment()->find("torch");
    compat::Machine machine = compat::machine_of(snapshot);
    if (!request.keep_driver || !machine.driver) machine = with_newest_driver(machine);
    machine.python = request.python;
    const solve::Wish same = family_wish(family, "==" + public_version(leader));
    auto wishes = wishes_near(same, machine);
    wishes.resize(std::min(wishes.size(), most_releases_tried));
    if (leader.release()) wishes.insert(wishes.begin(), same);
    wishes.push_back(family_wish(family));
    for (const auto& wish : wishes) {
        request.wishes = {wish};
        if (torch != nullptr && is_among("torch", catalog::families_needed_by(family))) {
            request.wishes.push_back(family_wish("torch", exact_build(*torch, snapshot)));
        }
        // In the same environment the planner takes it along by itself.
        if (family == "torch" && !request.python && snapshot.main_environment()->find("torchvision") != nullptr)
            request.wishes.push_back(family_wish("torchvision"));
        if (auto fix = attempt_plan(trial, solve::find_plan(snapshot, request))) return fix;
    }
    return std::nullopt;
}

// Keeps the driver and the Python if it can, then the driver, then neither.
std::optional<Fix> other_build(const Trial& trial, const Package& leader, const std::string& family) {
    const auto& python = trial.snapshot().main_environment()->version;
    // Where a driver update alone will do, that is offered by itself.
    const bool may_change_driver =
        !has_one_of(trial.finding(), {FindingId::driver_too_old, FindingId::ptx_too_new_for_driver});
    const std::optional<Version> kept = python ? std::optional(python->first(2)) : std::nullopt;
    auto fix = nearest_release(trial, leader, family, {.python = kept, .keep_driver = true});
    if (!fix && kept) fix = nearest_release(trial, leader, family, {.keep_driver = true});
    if (!fix && may_change_driver) fix = nearest_release(trial, leader, family, {.python = kept});
    if (!fix && may_change_driver && kept) fix = nearest_release(trial, leader, family, {});
    return fix;
}

std::string planned_family(const Package& package) {
    const std::string family = catalog::family_of(package.name);
    return family.empty() ? catalog::family_of(catalog::gpu_name_for(package.name)) : family;
}

}  // namespace

std::vector<Fix> package_fixes(const Trial& trial) {
    const Package* package = trial.package();
    const Finding& finding = trial.finding();
    // Another build of the package would load the same foreign library.
    if (package == nullptr || !trial.foreign_library().empty()) return {};
    if (auto fix = finding.id == FindingId::numpy_abi_mismatch ? older_numpy(trial) : std::nullopt) return {*fix};

    std::string family = planned_family(*package);
    const PythonEnvironment& environment = *trial.snapshot().main_environment();
    const Package* torch = environment.find("torch");
    if (torch != nullptr && (family == "torchvision" || family == "torchaudio" || family == "xformers")) {
        if (auto fix = matching_companion(trial, *torch, family)) return {*fix};
        package = torch;
        family = "torch";
    }
    if (const Package* jax = environment.find("jax"); family == "jax" && jax != nullptr) package = jax;
    // No build can be chosen for an unknown GPU, and another release does not bring a missing library back.
    const bool other_build_may_help =
        !name_of(finding.id).starts_with("library-") || finding.id == FindingId::library_corrupt;
    if (family.empty() || compat::machine_of(trial.snapshot()).gpus.empty() || !other_build_may_help) return {};
    auto fix = other_build(trial, *package, family);
    return fix ? std::vector{*fix} : std::vector<Fix>{};
}

}  // namespace cudafit::fix
