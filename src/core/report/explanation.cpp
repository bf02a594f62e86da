#include "core/report/explanation.hpp"

#include "core/report/findings.hpp"
#include "core/report/findings_json.hpp"

namespace cudafit::report {
namespace {

Json worded_array(const std::vector<Message>& messages, const Style& style) {
    Json array = Json::array();
    for (const auto& message : messages) array.push_back(word(message, style.language));
    return array;
}

}  // namespace

void write_log_diagnosis(Page& page, const explain::LogDiagnosis& result) {
    if (result.diagnosis.verdict() == Health::ok) {
        page.paragraph(page.say("explain.all-well"), page.mark(Tone::good) + " ");
    }
    write_findings(page, result.diagnosis.findings);
}

Json log_diagnosis_json(const explain::LogDiagnosis& result, const Style& style) {
    Json json = diagnosis_json(result.diagnosis, style);
    json["candidates"] = result.candidates;
    json["settle"] = result.settle.empty() ? Json() : Json(result.settle);
    return json;
}

void write_articles(Page& page, const std::vector<explain::Article>& articles) {
    for (const auto& article : articles) {
        page.gap();
        page.line(page.paint(page.say(article.title), Tone::strong));
        for (const auto& paragraph : article.paragraphs) page.paragraph(page.say(paragraph), "  ");
        if (!article.list.empty() && !article.list_title.empty()) page.paragraph(page.say(article.list_title), "  ");
        for (const auto& item : article.list) page.paragraph(page.say(item), "  - ");
        for (const auto& fix : article.fixes) write_fix(page, fix, "  " + page.say("report.fix") + "  ");
    }
}

Json articles_json(const std::vector<explain::Article>& articles, const Style& style) {
    Json json = diagnosis_json({}, style);
    for (const auto& article : articles) {
        Json fixes = Json::array();
        for (const auto& fix : article.fixes) fixes.push_back(fix_json(fix, style));
        json["answers"].push_back({{"kind", article.kind},
                                   {"name", article.name},
                                   {"title", word(article.title, style.language)},
                                   {"text", worded_array(article.paragraphs, style)},
                                   {"items", worded_array(article.list, style)},
                                   {"causes", article.causes},
                                   {"fixes", std::move(fixes)}});
    }
    return json;
}

}  // namespace cudafit::report
