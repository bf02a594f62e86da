#include "core/compat/settings.hpp"

#include <array>

#include "core/base/strings.hpp"
#include "core/check/runtime/runtime.hpp"

namespace cudafit::check {
namespace {

struct SettingOutcome {
    Severity severity;
    FindingId id;
    const char* key;
};

// By VariableRule::Effect.
constexpr std::array<SettingOutcome, 6> setting_outcomes{{
    {Severity::error, FindingId::variable_invalid, "variables.rejected"},
    {Severity::error, FindingId::variable_invalid, "variables.rejected-on-gpu"},
    {Severity::error, FindingId::devices_hidden, "variables.turns-off"},
    {Severity::warning, FindingId::variable_invalid, "variables.rejected-in-part"},
    {Severity::warning, FindingId::devices_hidden, "variables.keeps-on-cpu"},
    {Severity::note, FindingId::variable_ignored, "variables.ignored"},
}};

// What is wrong with the value, as far as the rule tells.
void add_setting_reason(Draft& finding, const compat::Objection& objection, const std::string& value) {
    const auto& [rule, package, version, variable] = objection.reading;
    if (!rule->conditions.empty()) {
        const std::string& condition = rule->conditions.front();
        finding.found({condition.starts_with('$') ? "variables.set-too" : "variables.not-installed",
                       {{"name", replace_all(condition.substr(1), "*", "")}}});
    } else if (package == "python" && !rule->look_in.empty()) {
        finding.found({"variables.no-standard-library", {{"version", version}}});
    } else if (objection.item != value || !rule->look_in.empty()) {
        finding.found({"variables.item", {{"item", objection.item}, {"package", package}, {"version", version}}});
    }
    if (!rule->examples.empty() && rule->look_in.empty())
        finding.needs({"variables.such-as", {{"examples", rule->examples}}});
}

}  // namespace

void check_settings(const Snapshot& snapshot, const PythonEnvironment& environment, Findings& findings) {
    for (const compat::Objection& objection : compat::judge_variables(environment, snapshot.software.variables)) {
        const auto& [rule, package, version, name] = objection.reading;
        const SettingOutcome& outcome = setting_outcomes.at(static_cast<std::size_t>(rule->effect));
        const std::string value = setting_of(snapshot, name);
        Draft finding = Topic{Layer::python, name, environment.prefix}.finding(
            outcome.severity, outcome.id, {outcome.key, {{"name", name}, {"package", package}, {"version", version}}});
        finding.found({"variables.setting", {{"name", name}, {"value", value}}});
        add_setting_reason(finding, objection, value);
        finding.offer({.scope = Fix::Scope::variable, .actions = {ChangeVariable{name, objection.corrected}}});
        findings.push_back(std::move(finding));
    }
}

}  // namespace cudafit::check
