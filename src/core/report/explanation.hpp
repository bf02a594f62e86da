#pragma once

#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "core/explain/log_diagnosis.hpp"
#include "core/explain/look_up.hpp"
#include "core/report/page.hpp"

// What `explain` prints.
namespace cudafit::report {

void write_log_diagnosis(Page& page, const explain::LogDiagnosis& result);
nlohmann::ordered_json log_diagnosis_json(const explain::LogDiagnosis& result, const Style& style);

void write_articles(Page& page, const std::vector<explain::Article>& articles);
nlohmann::ordered_json articles_json(const std::vector<explain::Article>& articles, const Style& style);

}  // namespace cudafit::report
