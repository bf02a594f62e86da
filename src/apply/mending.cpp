#include "apply/mending.hpp"



#include "core/base/strings.hpp"
#include "core/fix/combine.hpp"
#include "core/solve/compose/indexes.hpp"
#include "core/solve/solver.hpp"

namespace cudafit::apply {
namespace {

bool holds_a_list(const std::string& name) {
    return (name.ends_with("PATH") && !name.starts_with("CUD")) || name == "INCLUDE" || name == "LIB";
}



}  // namespace

Mending mending_for(Snapshot snapshot, const Variables& variables) {
    const fix::Combination combination = fix::combine_fixes(std::move(snapshot));
Work work{.plan = combination.plan, .switching = switching_of(combination.plan)};
for (const auto& step : actions_of<ChangeVariable>(work.plan.actions())) {
for (const auto& change : changes_for(step, variables)) add_once(work.variables, change);
}
return {work, combination.taken, combination.by_hand};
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
    const auto selections = actions_of<SelectToolkit>(plan.actions());
if (selections.empty()) return std::nullopt;
return selections.back().with_libraries ? Libraries::on_search_path : Libraries::recorded_when_linking;
}

}  // namespace cudafit::apply
