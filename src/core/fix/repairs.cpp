// The repairs that the rules write themselves, tried as the planner's fixes are.
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"

#include "core/fix/trial.hpp"

namespace cudafit::fix {
namespace {

// For a folder that hides one package's libraries but holds another's: it stays, behind the package's own folders.
std::optional<Fix> own_folders_first(const Trial& trial, const std::string& variable) {
    const Snapshot& snapshot = trial.snapshot();
    if (trial.package() == nullptr || trial.finding().id != FindingId::library_shadowed || variable == "LD_PRELOAD")
        return {};
    std::vector<std::string> folders;
    for (const Binary& binary : trial.package()->binaries) {
        for (const Library& library : binary.libraries) {
            if (library.variable == variable && is_inside(library.other_copy, trial.finding().environment))
                add_once(folders, parent_path(library.other_copy));
        }
    }
    if (folders.empty()) return {};
    folders.push_back(value_of(snapshot.software.variables, variable).value_or(""));
    return Fix{
        .scope = Fix::Scope::variable,
        .summary = {"fixes.own-folders-first", {{"name", trial.finding().subject}, {"variable", variable}}},
        .actions = {ChangeVariable::set(variable, join(folders, snapshot.host.system.is_windows() ? ";" : ":"))}};
}

std::optional<Fix> tried_repair(const Trial& trial, Fix repair) {
    const Finding& finding = trial.finding();
    const auto aftermath = trial.rehearse(repair);
    if (!aftermath) return {};
    if (aftermath->empty()) return repair;
    // While CUDA cannot start nothing can be made worse: what the rules find next was hidden behind this fault.
    if (finding.severity != Severity::error || finding.layer > Layer::driver) return {};
    repair.actions.push_back(Manual::say({"fixes.then-remains", {{"fault", aftermath->front().message}}}));
    return repair;
}

}  // namespace

std::vector<Fix> tried_repairs(const Trial& trial) {
    std::vector<Fix> kept;
    for (const Fix& repair : trial.finding().fixes) {
        auto tried = repair.scope == Fix::Scope::manual ? repair : tried_repair(trial, repair);
        if (!tried && repair.scope == Fix::Scope::variable) {
            if (auto other = own_folders_first(trial, std::get<ChangeVariable>(repair.actions.front()).name))
                tried = tried_repair(trial, *other);
        }
        if (tried) kept.push_back(std::move(*tried));
    }
    return kept;
}

}  // namespace cudafit::fix
