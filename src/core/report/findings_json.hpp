#pragma once

#include "core/model/finding.hpp"
#include "core/model/json/json.hpp"
#include "core/report/page.hpp"

namespace cudafit::report {

// The keys that every reporting command has: schema, verdict and findings. Commands add their own.
Json diagnosis_json(const Diagnosis& diagnosis, const Style& style);
Json fix_json(const Fix& fix, const Style& style);

inline Json text_or_null(const std::string& text) { return text.empty() ? Json(nullptr) : Json(text); }

// Indented, valid whatever bytes the strings hold, and free of control codes.
std::string json_text(const Json& json);

}  // namespace cudafit::report
