#include "core/model/finding.hpp"

#include <algorithm>

namespace cudafit {
namespace {

bool any_is(Severity severity, const std::vector<Finding>& findings) {
    return std::ranges::find(findings, severity, &Finding::severity) != findings.end();
}

}  // namespace

Health Diagnosis::verdict() const {
    if (any_is(Severity::error, findings)) return Health::broken;
    return undecided ? Health::unknown : Health::ok;
}

int Diagnosis::exit_status(bool strict) const {
    if (verdict() == Health::broken) return 1;
    return strict && (undecided || any_is(Severity::warning, findings)) ? 1 : 0;
}

void sort_findings(std::vector<Finding>& findings) {
    std::ranges::stable_sort(findings, {},
                             [](const Finding& finding) { return std::pair(finding.severity, finding.layer); });
}

}  // namespace cudafit
