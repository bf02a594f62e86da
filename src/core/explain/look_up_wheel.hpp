#pragma once

#include <optional>
#include <string_view>

#include "core/explain/look_up.hpp"

namespace cudafit::explain {

// A wheel's file name, part by part; nothing if the text is no such name.
std::optional<Article> wheel_article(std::string_view file_name);

}  // namespace cudafit::explain
