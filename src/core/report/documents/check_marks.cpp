#include "core/report/documents/check_marks.hpp"

#include "core/base/lists.hpp"

namespace cudafit::report {

Marks Marks::of(const Diagnosis& diagnosis, const std::vector<Finding>& ignored) {
    const auto is_fault = [](const Finding& finding) { return finding.severity != Severity::note; };
    Marks marks{.doubts = filtered(ignored, is_fault), .undecided = diagnosis.undecided};
    for (const Finding& finding : diagnosis.findings) {
        if (finding.id == FindingId::untested) marks.doubts.push_back(finding);
        if (!is_fault(finding)) continue;
        marks.faults.push_back(finding);
        for (const Finding& effect : finding.consequences)
            marks.faults.emplace_back(effect).severity = finding.severity;
    }
    return marks;
}

Marks Marks::within(const std::string& environment) const {
    const auto is_there = [&](const Finding& finding) { return finding.environment == environment; };
    return {filtered(faults, is_there), filtered(doubts, is_there), undecided};
}

Tone Marks::tone(const Concern& concerns, Tone otherwise) const {
    Severity worst = Severity::note;
    for (const Finding& fault : faults) {
        if (concerns(fault)) worst = std::min(worst, fault.severity);
    }
    if (worst != Severity::note) return tone_of(worst);
    return otherwise == Tone::good && std::ranges::any_of(doubts, std::cref(concerns)) ? Tone::unknown : otherwise;
}

}  // namespace cudafit::report
