#include "core/explain/symptoms.hpp"

#include <tuple>

#include "core/base/lists.hpp"
#include "core/base/strings.hpp"

namespace cudafit::explain {
namespace {

std::optional<Judgement> judge_symptom(const logs::Signature& symptom, const logs::Facts& facts,
                                       const std::vector<Finding>& checked) {
    for (const auto& decision : symptom.decisions) {
        if (!facts.satisfy(decision.condition)) continue;
        if (decision.outcome == "ignore") return std::nullopt;
        if (decision.outcome == "unknown") break;
        if (decision.outcome != "rules") return Judgement{&symptom, decision.outcome, decision.condition};
        if (const Finding* found = first_error_among(checked, symptom.causes))
            return Judgement{&symptom, name_of(found->id)};
    }
    return Judgement{&symptom};
}

}  // namespace

std::string Judgement::id() const { return is_harmless() ? "harmless" : std::string(before(reason, "/")); }

const Finding* first_error_among(const std::vector<Finding>& findings, const std::vector<std::string>& ids) {
    return find_first(findings, [&](const Finding& finding) {
        return finding.severity == Severity::error && is_among(name_of(finding.id), ids);
    });
}

std::vector<Judgement> judge_symptoms(const logs::Facts& facts, const std::vector<Finding>& checked) {
    std::vector<Judgement> judgements;
    for (const auto& symptom : logs::signatures()) {
        const bool present = symptom.when.empty() ? facts.has(symptom.name) : facts.satisfy(symptom.when);
        if (symptom.rank == logs::Rank::fact || !present) continue;
        if (auto judgement = judge_symptom(symptom, facts, checked)) judgements.push_back(std::move(*judgement));
    }
    // Among equals the first in the text leads, as later errors tend to follow from it.
    std::ranges::stable_sort(judgements, {}, [&](const Judgement& judgement) {
        const auto& seen = facts.all(judgement.symptom->name);
        return std::tuple(-static_cast<int>(judgement.symptom->rank), judgement.reason.empty(),
                          seen.empty() ? std::string::npos : seen.front().line_number);
    });
    return judgements;
}

const Judgement* leading_judgement(const std::vector<Judgement>& judgements) {
    const auto first = std::ranges::find_if_not(judgements, &Judgement::is_harmless);
    if (first == judgements.end()) return nullptr;
    if (!first->reason.empty()) return &*first;
    const auto settling = std::find_if(
        first, judgements.end(), [&](const Judgement& later) { return is_among(later.id(), first->symptom->causes); });
    return settling == judgements.end() ? &*first : &*settling;
}

}  // namespace cudafit::explain
