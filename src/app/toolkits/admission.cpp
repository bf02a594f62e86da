#include "app/toolkits/admission.hpp"

#include <algorithm>

#include "core/compat/driver.hpp"

namespace cudafit::app {

std::vector<compat::Verdict> verdicts_on(const Version& cuda, const compat::Machine& machine,
                                         compat::Presence presence) {
    auto verdicts = compat::toolkit_verdicts(cuda, machine, presence);
    verdicts.push_back(compat::judge_branch(machine));
    return verdicts;
}

bool admit(const std::vector<compat::Verdict>& verdicts, bool force, std::vector<Finding>& findings) {
    const auto refusal = std::ranges::find_if(verdicts, &compat::Verdict::refused);
    if (refusal != verdicts.end() && !force) {
        findings.push_back(toolkit_finding(refusal->id, refusal->reason, Severity::error));
        return false;
    }
    for (const compat::Verdict& verdict : verdicts) {
        if (verdict.answer > compat::Answer::unknown && std::ranges::count(findings, verdict.id, &Finding::id) == 0)
            findings.push_back(toolkit_finding(verdict.id, verdict.reason));
    }
    return true;
}

Finding toolkit_finding(FindingId id, Message message, Severity severity) {
    return {
        .id = id, .severity = severity, .layer = Layer::toolkit, .subject = "toolkit", .message = std::move(message)};
}

}  // namespace cudafit::app
