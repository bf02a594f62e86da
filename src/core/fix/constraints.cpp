// Makes what stays installed a constraint of an installation. pip and uv heed only what their command leads to.
#include <set>

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/builds.hpp"
#include "core/catalog/cudnn.hpp"
#include "core/catalog/extensions.hpp"
#include "core/catalog/known_packages.hpp"
#include "core/catalog/libraries.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/check/diagnose.hpp"
#include "core/compat/requirements.hpp"
#include "core/fix/proposals.hpp"
#include "core/fix/simulate.hpp"
#include "core/solve/compose/compose.hpp"

namespace cudafit::fix {
namespace {

using Names = std::set<std::string, std::less<>>;

// More would bury the change in its command. `fix` gives the installer all constraints in any case.
constexpr std::size_t most_guardians = 5;

bool takes_constraints(const InstallPackages& action) {
    return action.environment.tool != Destination::Tool::conda && action.mode != InstallPackages::Mode::again;
}

bool has_ceiling(const python::VersionRange& range) {
    return std::ranges::any_of(range.clauses(), [](const auto& clause) {
        return !clause.relation.starts_with('>') && clause.relation != "!=";
    });
}

python::VersionRange versions_of(const PlannedPackage& package) {
    return python::parse_requirement(package.requirement).value_or(python::Requirement{}).versions;
}

// torch's files name a variant that its record on PyPI lacks, and a plain version matches every variant.
std::string release_pin(const Package& package) { return "==" + std::string(before(package.version, "+")); }

std::vector<std::string> names_changed_by(const std::vector<Action>& actions) {
    std::vector<std::string> names;
    for (const auto& removal : actions_of<RemovePackages>(actions)) append(names, removal.names);
    for (const auto& action : actions_of<InstallPackages>(actions)) {
        for (const PlannedPackage& package : action.packages) {
            if (!package.kept && action.mode != InstallPackages::Mode::again) names.push_back(package.name);
        }
    }
    return names;
}

void narrow(PlannedPackage& package, const std::vector<compat::Demand>& demands, const Host& host) {
    auto wanted = python::parse_requirement(package.requirement);
    if (package.kind != PlannedPackage::Kind::plain || package.kept || !wanted || !wanted->address.empty()) return;
    auto limits = mapped(demands, [](const compat::Demand& demand) { return demand.requirement.versions; });
    if (const auto cuda = Version::parse(after(package.name, "nvidia-cudnn-cu"))) {
        const Version newest =
            std::min(top_of(wanted->versions).value_or(Version{}), catalog::cudnn_builds().back().version);
        // Any release of that CUDA stands for all.
        if (const auto limit = solve::cudnn_limit({cuda->major(), 8}, newest.major(), compat::machine_of(host)))
            limits.push_back(versions_of(*limit));
    }
    for (const python::VersionRange& limit : limits) {
        const auto top = top_of(wanted->versions);
        if (!top || limit.allows(*top) || !can_be_met(wanted->versions.with(limit))) continue;
        wanted->versions = wanted->versions.with(limit);
        package.requirement = wanted->text();
    }
}

// The newest of these libraries ask for any nvJitLink, and load only with one of their own CUDA release.
void raise_jit_link(InstallPackages& action, const PythonEnvironment& environment, const compat::Stack& stack) {
    for (const catalog::CudaVersion& cuda : catalog::cuda_versions()) {
        const int major = cuda.version.major();
        const auto is_later = [&](const auto& other) {
            return other.version.major() == major && other.version > cuda.version;
        };
        const Package* linker = environment.find(catalog::component_named("nvJitLink")->pip_package(major));
        if (linker == nullptr || linker->release() >= cuda.version ||
            std::ranges::any_of(catalog::cuda_versions(), is_later))
            continue;
        const auto takes_newest = [&](const char* component) {
            const auto* package = find_by(action.packages, &PlannedPackage::name,
                                          catalog::component_named(component)->pip_package(major));
            return package != nullptr && !package->kept && top_of(versions_of(*package)) == top_of({});
        };
        const auto holds_it = [&](const compat::Demand& demand) {
            return !demand.requirement.versions.allows(cuda.version);
        };
        if ((takes_newest("cusparse") || takes_newest("cufft")) &&
            std::ranges::none_of(stack.demands_on(linker->name), holds_it) &&
            find_by(action.packages, &PlannedPackage::name, linker->name) == nullptr)
            action.packages.push_back({.name = linker->name, .requirement = linker->name + ">=" + cuda.version.text()});
    }
}

// Chooses the installed packages to name beside those that an installation changes.
class Keeper {
public:
    Keeper(const Snapshot& snapshot, const compat::Stack& stack, const std::vector<Action>& actions,
           const InstallPackages& action)
        : snapshot_(snapshot),
          environment_(*snapshot.main_environment()),
          stack_(stack),
          actions_(actions),
          action_(action),
          changed_(names_changed_by(actions)) {
        for (const PlannedPackage& planned : action.packages)
            planned.kept ? kept_.push_back(planned) : note_reach(planned);
    }

    std::vector<PlannedPackage> choose() {
        for (const Package& package : environment_.packages) {
            if (!is_kept(package.name) && must_not_move(package)) keep(package.name, release_pin(package));
        }
        // uv's --upgrade would reach all that they depend on.
        if (action_.mode == InstallPackages::Mode::missing) keep_guardians();
        keep_ceilings();
        return kept_;
    }

private:
    void keep_guardians() {
        std::vector<const Package*> guardians = reaches_anything_ ? stack_.tops() : std::vector<const Package*>{};
        for (const compat::Demand& demand : stack_.demands()) {
            if (is_at_risk(demand)) add_once(guardians, demand.by);
        }
        std::erase_if(guardians, [&](const Package* one) { return !stays(*one) || !resolves_as_it_is(*one); });
        keep_outermost(guardians);
    }

    // For the packages that are not named, their limits themselves are.
    void keep_ceilings() {
        const Names heeded = stack_.with_dependencies(mapped(kept_, &PlannedPackage::name));
        std::map<std::string, python::VersionRange> ceilings;
        for (const compat::Demand& demand : stack_.demands()) {
            const python::Requirement& required = demand.requirement;
            if (is_at_risk(demand) && has_ceiling(required.versions) && !heeded.contains(demand.by->name))
                ceilings[required.name] = ceilings[required.name].with(required.versions);
        }
        for (const auto& [name, versions] : ceilings) keep(name, versions.text());
    }

    // What a new release depends on is not known. The present one's dependencies stand in for it.
    void note_reach(const PlannedPackage& planned) {
        if (planned.name == "numpy" || compat::is_nvidia_wheel(planned.name)) return;
        const auto is_plain = [](const PlannedPackage& other) { return other.kind == PlannedPackage::Kind::plain; };
        const python::VersionRange versions = versions_of(planned);
        const Package* present = environment_.find(planned.name);
        Names reach = stack_.with_dependencies({planned.name});
        if (present == nullptr && std::ranges::all_of(action_.packages, is_plain)) {
            reaches_anything_ = true;
            reach.insert("numpy");
        } else if (present != nullptr) {
            const auto* known = catalog::known_package(planned.name);
            if (present->numpy_abi || (known != nullptr && known->numpy_2_since)) reach.insert("numpy");
            const auto top = top_of(versions);
            goes_back_ |= top && top < present->release();
        }
        reach_.insert(reach.begin(), reach.end());
        if (is_plain(planned)) unplanned_reach_.insert(reach.begin(), reach.end());
        needs_its_own_numpy_ |= reach.contains("numpy") && !versions.pinned().empty();
    }

    bool stays(const Package& package) const {
        return !is_replaced(package.name, changed_) && !reach_.contains(package.name);
    }

    // A framework is the planner's to move. NumPy yields only to an exact release, which may demand another.
    bool must_not_move(const Package& package) {
        if (is_replaced(package.name, changed_) || !can_be_named(package)) return false;
        if (package.name == "numpy") {
            const auto needs_numpy_1 = [&](const Package& other) { return other.numpy_abi == 1 && stays(other); };
            const bool held =
                package.release() < Version{2} && std::ranges::any_of(environment_.packages, needs_numpy_1);
            return unplanned_reach_.contains("numpy") && (!needs_its_own_numpy_ || held);
        }
        const auto* known = catalog::known_package(package.name);
        if (known == nullptr || catalog::framework_of(package.name).empty()) return false;
        return unplanned_reach_.contains(package.name) ||
               (reaches_anything_ && known->is_framework && resolves_as_it_is(package));
    }

    // Whether it holds now, and the installer could break it without knowing.
    bool is_at_risk(const compat::Demand& demand) const {
        const python::Requirement& required = demand.requirement;
        if (demand.optional || !reach_.contains(required.name) || !stays(*demand.by)) return false;
        if (is_replaced(required.name, changed_) || is_kept(required.name)) return false;
        const Package* present = environment_.find(required.name);
        return present != nullptr && required.versions.allows(present->version) &&
               (has_ceiling(required.versions) || (goes_back_ && !required.versions.empty()));
    }

    // uv does not see what lies outside the environment, and would install it again.
    bool can_be_named(const Package& package) const {
        const bool hidden = action_.environment.tool == Destination::Tool::uv && !package.folder.empty() &&
                            !is_inside(package.folder, environment_.prefix);
        const bool is_option = package.name.empty() || !(is_letter(package.name[0]) || is_digit(package.name[0]));
        return !hidden && !is_option && package.damage.stale_record.empty() &&
               python::PackageVersion::parse(package.version).has_value();
    }

    // Naming a package makes the installer mend all unmet requirements below it, or give up at one.
    bool resolves_as_it_is(const Package& package) {
        if (!can_be_named(package) || !package.origin.empty() || package.editable) return false;
        if (!future_) {
            future_ = simulate(snapshot_, actions_);
            future_stack_.emplace(*future_->main_environment(), snapshot_.host.system);
            for (const compat::Demand& demand : future_stack_->demands()) {
                const Package* target = future_->main_environment()->find(demand.requirement.name);
                const bool met = target != nullptr && demand.requirement.address.empty() &&
                                 (target->version.empty() || demand.requirement.versions.allows(target->version));
                if (!met && !demand.optional) unsettled_.insert(demand.by->name);
            }
        }
        return std::ranges::none_of(future_stack_->with_dependencies({package.name}),
                                    [&](const std::string& name) { return unsettled_.contains(name); });
    }

    // The installer comes to the others through those that depend on them.
    void keep_outermost(const std::vector<const Package*>& guardians) {
        std::multimap<std::size_t, const Package*, std::greater<>> widest_first;
        for (const Package* package : guardians)
            widest_first.emplace(stack_.with_dependencies({package->name}).size(), package);
        auto count = static_cast<std::size_t>(std::ranges::count_if(action_.packages, &PlannedPackage::kept));
        for (const auto& [size, package] : widest_first) {
            if (size < 2 || stack_.with_dependencies(mapped(kept_, &PlannedPackage::name)).contains(package->name))
                continue;
            if (++count > most_guardians) return;
            keep(package->name, release_pin(*package));
        }
    }

    bool is_kept(const std::string& name) const { return find_by(kept_, &PlannedPackage::name, name) != nullptr; }
    void keep(const std::string& name, const std::string& versions) {
        kept_.push_back({.name = name, .requirement = name + versions, .kept = true});
    }

    const Snapshot& snapshot_;
    const PythonEnvironment& environment_;
    const compat::Stack& stack_;
    const std::vector<Action>& actions_;
    const InstallPackages& action_;
    std::vector<std::string> changed_;

    Names reach_;            // what the installer may replace on its way
    Names unplanned_reach_;  // the part of it below packages that the planner did not choose
    bool reaches_anything_ = false;
    bool goes_back_ = false;  // an older release may want older dependencies
    bool needs_its_own_numpy_ = false;

    std::optional<Snapshot> future_;
    std::optional<compat::Stack> future_stack_;
    Names unsettled_;  // packages with a requirement that will be unmet
    std::vector<PlannedPackage> kept_;
};

// torch's indexes hold little else.
bool can_name_others(const InstallPackages& action) {
    return std::ranges::any_of(action.packages, [](const PlannedPackage& package) {
        return !package.kept && package.index.empty() && package.name != "numpy" &&
               package.kind != PlannedPackage::Kind::compiled;
    });
}

}  // namespace

bool can_be_met(const python::VersionRange& range) {
    return range.pinned().empty() ? top_of(range).has_value() : range.releases().allows(range.pinned());
}

bool is_replaced(const std::string& name, const std::vector<std::string>& replaced) {
    return std::ranges::any_of(
        replaced, [&](const std::string& other) { return other == name || check::moves_with(name, other); });
}

std::vector<compat::Demand> staying_demands(const compat::Stack& stack, const std::string& name,
                                            const std::vector<std::string>& replaced) {
    auto demands = stack.demands_on(name);
    std::erase_if(demands, [&](const compat::Demand& demand) { return is_replaced(demand.by->name, replaced); });
    std::ranges::stable_sort(demands, {}, &compat::Demand::optional);
    return demands;
}

void drop_kept(std::vector<Action>& actions) {
    for (Action& action : actions) {
        if (auto* installation = std::get_if<InstallPackages>(&action))
            std::erase_if(installation->packages, [](const PlannedPackage& package) { return package.kept; });
    }
}

void narrow_requirements(const Snapshot& snapshot, std::vector<Action>& actions) {
    const PythonEnvironment* environment = snapshot.main_environment();
    if (environment == nullptr || !actions_of<CreateEnvironment>(actions).empty()) return;
    std::vector<InstallPackages*> installations;
    for (Action& action : actions) {
        auto* installation = std::get_if<InstallPackages>(&action);
        if (installation != nullptr && takes_constraints(*installation)) installations.push_back(installation);
    }
    if (installations.empty()) return;
    const compat::Stack stack(*environment, snapshot.host.system);
    const auto replaced = names_changed_by(actions);
    for (InstallPackages* installation : installations) {
        std::erase_if(installation->packages, [&](const PlannedPackage& package) {
            return package.kept && (is_replaced(package.name, replaced) || !solve::is_satisfied(*environment, package));
        });
        for (PlannedPackage& package : installation->packages)
            narrow(package, staying_demands(stack, package.name, replaced), snapshot.host);
        raise_jit_link(*installation, *environment, stack);
    }
    const std::vector<Action> changes = actions;
    for (InstallPackages* installation : installations) {
        if (!environment->packages_complete || !can_name_others(*installation)) continue;
        auto kept = Keeper(snapshot, stack, changes, *installation).choose();
        std::erase_if(installation->packages, [](const PlannedPackage& package) { return package.kept; });
        append(installation->packages, std::move(kept));
    }
}

}  // namespace cudafit::fix
