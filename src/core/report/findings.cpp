#include "core/report/findings.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "core/base/display.hpp"
#include "core/report/commands.hpp"

namespace cudafit::report {
namespace {

std::string labelled_lead(const Page& page, const std::string& key) {
    constexpr std::size_t label_width = 7;
    return "  " + page.paint(pad_right(page.say(key), label_width), Tone::faint);
}

void write_evidence(Page& page, const Evidence& evidence) {
    constexpr std::array labels{"report.found", "report.needs", "report.remark"};
    const Message sourced{"report.sourced", {{"text", evidence.text}, {"source", evidence.source}}};
    page.paragraph(page.say(evidence.source.empty() ? evidence.text : sourced),
                   labelled_lead(page, labels.at(static_cast<std::size_t>(evidence.label))));
}

void write_finding(Page& page, const Finding& finding) {
    constexpr std::array names{"report.error", "report.warning", "report.note"};
    const std::string name = page.say(names.at(static_cast<std::size_t>(finding.severity)));
    const std::string title = page.paint(fmt::format("{}[{}]", name, name_of(finding.id)), tone_of(finding.severity));
    page.paragraph(title + page.say("report.colon") + page.say(finding.message));
    for (const auto& evidence : finding.evidence) write_evidence(page, evidence);
    for (const auto& consequence : finding.consequences) {
        page.paragraph(page.say(consequence.message), labelled_lead(page, "report.hence"));
    }
    for (const auto& fix : finding.fixes) {
        write_fix(page, fix, labelled_lead(page, &fix == finding.fixes.data() ? "report.fix" : "report.or"));
    }
}

bool is_one_liner(const Finding& finding) {
    return finding.severity == Severity::note && finding.evidence.empty() && finding.fixes.empty();
}

}  // namespace

void write_findings(Page& page, const std::vector<Finding>& findings) {
    bool after_one_liner = false;
    for (const auto& finding : findings) {
        if (!after_one_liner || !is_one_liner(finding)) page.gap();
        write_finding(page, finding);
        after_one_liner = is_one_liner(finding);
    }
}

void write_fix(Page& page, const Fix& fix, const std::string& lead) {
    std::string next_lead = lead;
    const auto take_lead = [&] { return std::exchange(next_lead, std::string(display_width(lead), ' ')); };
    if (!fix.summary.empty()) page.paragraph(page.say(fix.summary), take_lead());
    for (const auto& [text, is_command] : lines_of(fix, page.style())) {
        if (!is_command) {
            page.paragraph(text, take_lead());
        } else {
            page.line(take_lead() + page.paint(text, Tone::strong));
        }
    }
}

std::string severity_name(Severity severity) {
    return std::array{"error", "warning", "note"}.at(static_cast<std::size_t>(severity));
}

}  // namespace cudafit::report
