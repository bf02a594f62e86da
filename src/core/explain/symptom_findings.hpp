#pragma once

#include <string>
#include <vector>

#include "core/explain/symptoms.hpp"
#include "core/logs/facts.hpp"
#include "core/model/finding.hpp"

// Judgements as findings, by way of data/logs/reasons.tsv.
namespace cudafit::explain {

// What a reason says. That of a plain finding id is the id's description.
Message sentence_for(const std::string& reason, const logs::Facts& facts);
// For a reason that the table has: what is wrong and the usual fix, with no evidence yet.
std::optional<Finding> finding_for_reason(const std::string& reason, const logs::Facts& facts);

Evidence quoted_line(const logs::Fact& fact);
// The lines that show the symptom, then those of the facts that decided it.
std::vector<Evidence> lines_showing(const Judgement& judgement, const logs::Facts& facts);

// The finding that says that the facts do not decide and what would, then one note for each candidate.
std::vector<Finding> undecided_findings(const Judgement& judgement, const logs::Facts& facts);

}  // namespace cudafit::explain
