#include "apply/mending.hpp"

#include <set>

#include "core/base/strings.hpp"
#include "core/check/diagnose.hpp"
#include "core/fix/after_plan.hpp"
#include "core/fix/propose.hpp"
#include "core/solve/compose/indexes.hpp"
#include "core/solve/solver.hpp"

namespace cudafit::apply {
namespace {

bool holds_a_list(const std::string& name) {
    return (name.ends_with("PATH") && !name.starts_with("CUD")) || name == "INCLUDE" || name == "LIB";
}

bool changes_variable(const Action& step) { return std::holds_alternative<ChangeVariable>(step); }

bool can_be_applied(const Fix& fix) {
    if (fix.scope == Fix::Scope::manual) return false;
    if (fix.plan) return !fix.plan->driver || !fix.plan->driver->install;
    const auto runs = [](const Action& step) {
        return std::holds_alternative<Manual>(step) && !std::get<Manual>(step).command.empty();
    };
    return std::ranges::any_of(fix.actions, changes_variable) && std::ranges::none_of(fix.actions, runs);
}

// What the later plan says of a package replaces what the earlier said.
void merge_plans(Plan& whole, const Plan& later) {
    if (later.toolkit) {
        // After the earlier plan, its toolkit seems to be there already.
        const bool is_the_same = whole.toolkit && whole.toolkit->version == later.toolkit->version;
        if (!is_the_same) whole.toolkit = later.toolkit;
        if (!is_the_same || (later.cudnn && later.cudnn->install)) whole.cudnn = later.cudnn;
    }
    if (whole.environment.empty() || later.new_environment) {
        if (later.new_environment) whole.packages.clear();
        whole.python = later.python;
        whole.new_environment = later.new_environment;
        whole.environment = later.environment;
        whole.interpreter = later.interpreter;
    }
    std::erase_if(whole.packages, [&](const PlannedPackage& package) {
        return is_among(package.name, later.removals) ||
               std::ranges::count(later.packages, package.name, &PlannedPackage::name) > 0;
    });
    std::ranges::copy(later.packages, std::back_inserter(whole.packages));
    for (const auto& name : later.removals) add_once(whole.removals, name);
    std::ranges::copy(later.pip_options, std::back_inserter(whole.pip_options));
}

class Mender {
public:
    Mender(Snapshot snapshot, Variables variables) : snapshot_(std::move(snapshot)), variables_(std::move(variables)) {}

    Mending run() {
        while (take_next()) {
        }
        return mending_;
    }

private:
    bool take_next() {
        std::vector<Finding> findings = check::diagnose(snapshot_).findings;
        std::erase_if(findings, [&](const Finding& finding) {
            return finding.severity == Severity::note || seen_.contains({finding.id, finding.subject});
        });
        fix::attach_fixes(snapshot_, findings);
        for (auto& finding : findings) {
            const auto fix = std::ranges::find_if(finding.fixes, can_be_applied);
            if (fix == finding.fixes.end()) continue;
            seen_.emplace(finding.id, finding.subject);
            finding.fixes = {Fix(*fix)};
            take(finding);
            mending_.taken.push_back(finding);
            return true;
        }
        mending_.by_hand = findings;
        return false;
    }

    void take(const Finding& finding) {
        const Fix& fix = finding.fixes.front();
        // A package's variables are for its build alone.
        for (const auto& step : fix.scope == Fix::Scope::package ? std::vector<Action>{} : fix.actions) {
            if (changes_variable(step)) take_variable(step);
        }
        if (!fix.plan) return;
        merge_plans(mending_.work.plan, *fix.plan);
        auto& switching = mending_.work.switching;
        switching = std::max(switching, switching_of(*fix.plan));
        if (fix.plan->toolkit && fix.scope == Fix::Scope::toolkit && !switching)
            switching = Libraries::recorded_when_linking;
        snapshot_ = fix::after_plan(std::move(snapshot_), *fix.plan);
    }

    void take_variable(const Action& step) {
        for (const auto& change : changes_for(step, variables_)) add_once(mending_.work.variables, change);
    }

    Snapshot snapshot_;
    Variables variables_;
    std::set<std::pair<FindingId, std::string>> seen_;
    Mending mending_;
};

}  // namespace

Mending mending_for(Snapshot snapshot, const Variables& variables) {
    return Mender(std::move(snapshot), variables).run();
}

Plan on_mirror(Plan plan, const std::string& mirror, const System& system) {
    if (mirror.empty()) return plan;
    plan.pypi_mirror = solve::pypi_address(mirror);
    for (auto& package : plan.packages) {
        if (package.kind != PlannedPackage::Kind::wheel || !plan.python) continue;
        const auto* build =
            catalog::find_build(package.name, package.version + "+" + package.variant, catalog::platform_of(system));
        if (build != nullptr) package = solve::located(*build, *plan.python, mirror);
    }
    return plan;
}

std::vector<VariableChange> changes_for(const Action& action, const Variables& variables) {
    const auto& step = std::get<ChangeVariable>(action);
    using Action = VariableChange::Action;
    const std::string key = on_windows ? upper(step.name) : step.name;
    if (!holds_a_list(key)) return {{step.value ? Action::set : Action::unset, step.name, step.value.value_or("")}};

    auto present = split(value_of(variables, key).value_or(""), path_list_separator);
    auto wanted = split(step.value.value_or(""), path_list_separator);
    std::erase(present, "");
    std::erase(wanted, "");
    std::vector<VariableChange> changes;
    for (const auto& entry : present) {
        if (!is_among(entry, wanted)) add_once(changes, {Action::drop, step.name, entry});
    }
    // The end that is already in order stays. What precedes it goes to the front, the last first.
    auto next = wanted.rbegin();
    for (auto entry = present.rbegin(); entry != present.rend() && next != wanted.rend(); ++entry) {
        if (*entry == *next) ++next;
    }
    for (; next != wanted.rend(); ++next) changes.push_back({Action::prepend, step.name, *next});
    return changes;
}

std::optional<Libraries> switching_of(const Plan& plan) {
    for (const auto& stage : plan.stages) {
        if (stage.summary.key != "steps.use") continue;
        const bool with_libraries = contains(stage.summary.argument("options"), "--libraries");
        return with_libraries ? Libraries::on_search_path : Libraries::recorded_when_linking;
    }
    return std::nullopt;
}

}  // namespace cudafit::apply
