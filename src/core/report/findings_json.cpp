#include "core/report/findings_json.hpp"

#include <array>

#include "core/base/display.hpp"
#include "core/base/strings.hpp"
#include "core/report/commands.hpp"
#include "core/report/findings.hpp"
#include "system/environment.hpp"

namespace cudafit::report {
namespace {

Json evidence_json(const Evidence& evidence, const Style& style) {
    constexpr std::array labels{"found", "needs", "note"};
    Json json = {{"label", labels.at(static_cast<std::size_t>(evidence.label))},
                 {"text", word(evidence.text, style.language)}};
    write_field(json, "source", evidence.source);
    return json;
}

Json findings_array(const std::vector<Finding>& findings, const Style& style) {
    Json array = Json::array();
    for (const auto& finding : findings) {
        Json json = {{"id", name_of(finding.id)},  {"severity", severity_name(finding.severity)},
                     {"subject", finding.subject}, {"message", word(finding.message, style.language)},
                     {"evidence", Json::array()},  {"fixes", Json::array()}};
        for (const auto& evidence : finding.evidence) json["evidence"].push_back(evidence_json(evidence, style));
        for (const auto& fix : finding.fixes) json["fixes"].push_back(fix_json(fix, style));
        write_field(json, "environment", finding.environment);
        write_field(json, "consequences", findings_array(finding.consequences, style));
        array.push_back(std::move(json));
    }
    return array;
}

}  // namespace

Json diagnosis_json(const Diagnosis& diagnosis, const Style& style) {
    constexpr std::array verdicts{"ok", "broken", "unknown"};
    return {{"schema", 1},
            {"verdict", verdicts.at(static_cast<std::size_t>(diagnosis.verdict()))},
            {"findings", findings_array(diagnosis.findings, style)}};
}

Json fix_json(const Fix& fix, const Style& style) {
    constexpr std::array scopes{"variable", "package", "toolkit", "manual"};
    Json json = {{"scope", scopes.at(static_cast<std::size_t>(fix.scope))},
                 {"summary", word(fix.summary, style.language)},
                 {"proof", fix.proof == Proof::proved ? "proved" : "unproved"},
{"steps", Json::array()},
                 {"commands", Json::array()}};
    for (const auto& line : lines_of(fix, style)) {
        json["steps"].push_back(line.text);
        if (line.is_command) json["commands"].push_back(line.text);
    }
    return json;
}

std::string json_text(const Json& json) {
    const std::string text = json.dump(2, ' ', false, Json::error_handler_t::replace);
    // JSON lets DEL, C1 controls and direction overrides stand raw; escaping all that is not ASCII covers them.
    const bool safe = std::ranges::all_of(split_lines(text), [](auto line) { return printable(line) == line; });
    // PowerShell would read UTF-8 from a pipe in the console's code page.
    return (safe && !on_windows ? text : json.dump(2, ' ', true, Json::error_handler_t::replace)) + "\n";
}

}  // namespace cudafit::report
