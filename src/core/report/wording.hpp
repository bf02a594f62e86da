#pragma once

#include <string>

#include "core/base/message.hpp"

namespace cudafit::report {

enum class Language { en, zh };

// From a locale or a --lang value: anything that starts with "zh" is Chinese.
Language language_of(std::string_view locale);

// The sentence, with its arguments made safe to print. A key without wording stands for itself.
std::string word(const Message& message, Language language);
bool has_wording(const std::string& key);

}  // namespace cudafit::report
