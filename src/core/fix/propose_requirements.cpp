#include "core/fix/propose_requirements.hpp"

#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/builds.hpp"
#include "core/catalog/extensions.hpp"
#include "core/catalog/python_modules.hpp"
#include "core/check/packages/requirement_faults.hpp"
#include "core/compat/requirements.hpp"
#include "core/fix/proposals.hpp"
#include "core/fix/simulate.hpp"

namespace cudafit::fix {
namespace {

class RequirementProposer {
public:
    RequirementProposer(Verifier& verifier, const check::RequirementFault& fault)
        : verifier_(verifier), environment_(*verifier.environment()), stack_(verifier.stack()), fault_(fault) {}

    std::optional<Fix> best_fix() {
        if (fault_.name.empty()) return newer_asker();
        if (const Package* rest = fault_.missing && fault_.name == "jax" ? environment_.find("jaxlib") : nullptr)
            return attempt({wanted(fault_.name, range_of("==", rest->version))}, Proof::proved);
        if (fault_.unmet.empty() && fault_.failure->kind == ImportFailure::Kind::name_missing)
            return releases_that_agree();
        if (is_planned(fault_.name)) return std::nullopt;
        for (const bool stack_alone : {false, true}) {
            const auto range = accepted(fault_.name, stack_alone);
            if (auto fix = top_of(range) ? attempt({wanted(fault_.name, range)}, Proof::proved) : std::nullopt)
                return fix;
        }
        return other_askers();
    }

private:
    // The planner chooses a framework's build. The parts of one that is installed need no choosing.
    bool is_planned(const std::string& name) const {
        const std::string family = catalog::framework_of(name);
        return !family.empty() && (name == family || environment_.find(family) == nullptr);
    }

    static python::VersionRange range_of(const std::string& relation, const std::string& version) {
        return python::VersionRange::parse(relation + std::string(before(version, "+")))
            .value_or(python::VersionRange{});
    }

    // With the extras in use, so that what they bring moves along.
    PlannedPackage wanted(const std::string& name, const python::VersionRange& range) const {
        std::vector<std::string> extras;
        for (const compat::Demand& demand : stack_.demands()) {
            if (demand.by->name == name && !demand.extra.empty()) add_once(extras, demand.extra);
        }
        // Many users repeat one limit.
        std::vector<std::string> clauses;
        for (const auto& clause : range.clauses()) {
            const auto outdoes = [&](const python::VersionRange::Clause& other) {
                if (other.relation.front() != clause.relation.front())
                    return other.relation == "==" && !other.version.ends_with('*');
                return clause.relation.starts_with('>')
                           ? other.bound > clause.bound
                           : clause.relation.starts_with('<') && other.bound < clause.bound;
            };
            if (std::ranges::none_of(range.clauses(), outdoes)) add_once(clauses, clause.relation + clause.version);
        }
        return {.name = name,
                .requirement = name + (extras.empty() ? "" : "[" + join(extras, ",") + "]") + join(clauses, ",")};
    }

    python::VersionRange accepted(const std::string& name, bool stack_alone = false) const {
        python::VersionRange range;
        for (const compat::Demand& demand : stack_.demands_on(name)) {
            if (!stack_alone || (stack_.contains(demand.by->name) && !demand.optional))
                range = range.with(demand.requirement.versions);
        }
        const bool for_module = fault_.failure != nullptr && name == fault_.name;
        const auto known = for_module ? catalog::provider_of(fault_.failure->module) : std::nullopt;
        return known && known->name == name ? range.with(known->versions) : range;
    }

    // Another release of it, if those that depend on it leave room for one.
    std::optional<PlannedPackage> moved(const Package& package, const std::string& relation) const {
        const auto range = accepted(package.name).with(range_of(relation, package.version));
        const bool replaceable =
            package.origin.empty() && catalog::framework_of(package.name).empty() && package.variant().empty();
        if (!replaceable || !accepted(package.name).pinned().empty() || !top_of(range)) return std::nullopt;
        return wanted(package.name, range);
    }

    // Which releases exist is not known here, so these are for the installer to find.
    std::optional<Fix> newer_asker() {
        const auto newer = moved(*fault_.asker, ">");
        return newer ? attempt({*newer}, Proof::unproved) : std::nullopt;
    }

    // Where more packages need a newer release than hold it back, it is these that are behind.
    std::optional<Fix> fewer_holders(const Package& held) {
        python::VersionRange needed = range_of(">", held.version);
        for (const compat::Demand& demand : fault_.unmet) needed = needed.with(demand.requirement.versions);
        if (!top_of(needed)) return std::nullopt;
        std::vector<PlannedPackage> packages;
        for (const compat::Demand& demand : stack_.demands_on(held.name)) {
            if (demand.optional || top_of(needed.with(demand.requirement.versions))) continue;
            const auto newer = moved(*demand.by, ">");
            if (!newer) return std::nullopt;
            packages.push_back(*newer);
        }
        if (packages.empty() || packages.size() >= fault_.unmet.size()) return std::nullopt;
        packages.push_back(wanted(held.name, needed));
        return attempt(packages, Proof::unproved);
    }

    // The others need the installed release, so those that refuse it go the way that it lies from them.
    std::optional<Fix> other_askers() {
        const Package* held = environment_.find(fault_.name);
        if (held == nullptr) return std::nullopt;
        if (auto fix = fewer_holders(*held)) return fix;
        std::vector<PlannedPackage> packages;
        for (const compat::Demand& demand : fault_.unmet) {
            const auto newer = range_of(">", held->version).with(demand.requirement.versions);
            const auto other = moved(*demand.by, top_of(newer) ? "<" : ">");
            if (!other) return std::nullopt;
            if (find_by(packages, &PlannedPackage::name, other->name) == nullptr) packages.push_back(*other);
        }
        packages.push_back(
            {.name = held->name, .requirement = held->name + range_of("==", held->version).text(), .kept = true});
        return attempt(packages, Proof::unproved);
    }

    // Only the code shows that two packages disagree, and not which is behind. The newest of both are made for each
    // other. An asker that must stay was made for an earlier series, if it names a least release at all.
    std::optional<Fix> releases_that_agree() {
        const Package& provider = *environment_.find(fault_.name);
        const auto release = provider.release();
        const bool can_follow = moved(*fault_.asker, ">").has_value();
        const auto demands = stack_.demands_on(fault_.name);
        const auto* own = find_by(demands, &compat::Demand::by, fault_.asker);
        if (!can_follow && !is_planned(fault_.name) && release && own != nullptr && own->requirement.versions.floor()) {
            const auto earlier =
                accepted(provider.name).with(range_of("<", release->first(release->major() == 0 ? 2 : 1).text()));
            if (top_of(earlier)) return attempt({wanted(provider.name, earlier)}, Proof::unproved);
        }
        std::vector<PlannedPackage> packages;
        for (const Package* package : {fault_.asker, &provider}) {
            if (moved(*package, ">")) packages.push_back(wanted(package->name, accepted(package->name)));
        }
        return packages.empty() ? std::nullopt : attempt(packages, Proof::unproved, InstallPackages::Mode::upgrade);
    }

    std::optional<Fix> attempt(std::vector<PlannedPackage> packages, Proof at_best,
                               InstallPackages::Mode mode = InstallPackages::Mode::missing) {
        Fix fix{.scope = Fix::Scope::package,
                .actions = {InstallPackages{destination_in(environment_), std::move(packages), mode}}};
        narrow_requirements(verifier_.snapshot(), fix.actions);
        const Aftermath aftermath = verifier_.verify(fix.actions);
        if (aftermath.harms() || aftermath.unchanged) return std::nullopt;
        fix.proof = std::min(aftermath.proof(), at_best);
        return fix;
    }

    Verifier& verifier_;
    const PythonEnvironment& environment_;
    const compat::Stack& stack_;
    const check::RequirementFault& fault_;
};

}  // namespace

std::optional<Fix> requirement_fix(Verifier& verifier) {
    if (verifier.environment() == nullptr) return std::nullopt;
    const PythonEnvironment& environment = *verifier.environment();
    const System& system = verifier.snapshot().host.system;
    for (const check::RequirementFault& fault : check::requirement_faults(environment, verifier.stack(), system)) {
        if (check::is_told_by(fault, verifier.finding(), environment))
            return RequirementProposer(verifier, fault).best_fix();
    }
    return std::nullopt;
}

}  // namespace cudafit::fix
