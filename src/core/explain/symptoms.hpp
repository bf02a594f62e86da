#pragma once

#include <string>
#include <vector>

#include "core/logs/facts.hpp"
#include "core/logs/signatures.hpp"
#include "core/model/finding.hpp"

namespace cudafit::explain {

// What one symptom comes to, given the facts around it.
struct Judgement {
    const logs::Signature* symptom = nullptr;
    std::string reason;     // of data/logs/reasons.tsv; empty if the facts do not decide
    std::string condition;  // the one that decided

    std::string id() const;
    bool is_harmless() const { return reason.starts_with("harmless"); }
};

// A judgement for each symptom in the text that no other makes void, the nearest to the root cause first.
// `checked` is what the rules found in the same facts.
std::vector<Judgement> judge_symptoms(const logs::Facts& facts, const std::vector<Finding>& checked);

// The one that answers for the text: the first that is not harmless or, if that is undecided, a later one that
// names one of its candidates. Null if all are harmless.
const Judgement* leading_judgement(const std::vector<Judgement>& judgements);

// The first error among `findings` whose id is one of `ids`; null if there is none.
const Finding* first_error_among(const std::vector<Finding>& findings, const std::vector<std::string>& ids);

}  // namespace cudafit::explain
