#include "core/fix/trial.hpp"

#include <algorithm>

#include "core/base/paths.hpp"
#include "core/check/diagnose.hpp"
#include "core/fix/after_plan.hpp"
#include "core/fix/after_repair.hpp"

namespace cudafit::fix {
namespace {

bool has_same_fault(const std::vector<Finding>& findings, const Finding& fault) {
    return std::ranges::any_of(findings, [&](const Finding& other) {
        const bool same =
            other.id == fault.id && other.subject == fault.subject && other.environment == fault.environment;
        return (same && other.severity != Severity::note) || has_same_fault(other.consequences, fault);
    });
}

Fix fix_from(const Plan& plan) {
    Fix fix{.scope = plan.toolkit && (plan.toolkit->install || plan.packages.empty()) ? Fix::Scope::toolkit
                                                                                      : Fix::Scope::package,
            .plan = std::make_shared<Plan>(plan)};
    for (const auto& stage : plan.stages) {
        const bool needs_words =
            stage.scope == Fix::Scope::manual || stage.summary.key.starts_with("steps.environment");
        if (needs_words && stage.summary.key != "steps.toolkit") fix.actions.push_back(Manual::say(stage.summary));
        if (stage.scope == Fix::Scope::manual && stage.summary.key != "steps.use") fix.scope = Fix::Scope::manual;
        fix.actions.insert(fix.actions.end(), stage.actions.begin(), stage.actions.end());
    }
    return fix;
}

}  // namespace

Trial::Trial(const Snapshot& snapshot, const Finding& finding, const std::vector<Finding>& before)
    : snapshot_(snapshot), finding_(finding), before_(before) {
    if (finding.environment.empty()) return;
    for (auto& environment : snapshot_.software.environments)
        environment.active = environment.prefix == finding.environment;
}

const Package* Trial::package() const {
    const PythonEnvironment* environment = snapshot_.main_environment();
    return environment == nullptr ? nullptr : environment->find(finding_.subject);
}

std::string Trial::foreign_library() const {
    if (package() == nullptr || !name_of(finding_.id).starts_with("gpu-too-")) return {};
    for (const auto& binary : package()->binaries) {
        const bool named =
            std::ranges::find(finding_.evidence, binary.path, &Evidence::source) != finding_.evidence.end();
        if (named && binary.role == Binary::Role::support && !is_inside(binary.path, finding_.environment))
            return binary.path;
    }
    return {};
}

std::optional<Fix> Trial::attempt(const Plan& plan) const {
    const auto after = check::diagnose(after_plan(snapshot_, plan)).findings;
    const bool harms = std::ranges::any_of(after, [&](const Finding& found) {
        return found.severity == Severity::error && !has_same_fault(before_, found);
    });
    if (harms || has_same_fault(after, finding_)) return std::nullopt;
    return fix_from(plan);
}

std::optional<std::vector<Finding>> Trial::rehearse(const Fix& repair) const {
    auto after = check::diagnose(after_repair(snapshot_, repair)).findings;
    // One package may have several faults of a kind, each with its own repair.
    const bool stays = std::ranges::any_of(after, [&](const Finding& found) {
        return found.message == finding_.message && has_same_fault({found}, finding_);
    });
    if (stays) return std::nullopt;
    std::erase_if(after, [&](const Finding& found) {
        return found.severity > finding_.severity || has_same_fault(before_, found);
    });
    return after;
}

}  // namespace cudafit::fix
