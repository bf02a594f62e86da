#pragma once

#include <string>
#include <string_view>
#include <vector>

// The patterns of data/logs: RE2's syntax, in which a space stands for any white space or none and {name} for a
// shorthand of data/logs/shorthands.tsv.
namespace cudafit::logs {

std::string to_regex(std::string_view pattern);

// Texts of which every match holds at least one, in lower case and without white space. Compiling all patterns would
// take longer than reading a usual log, so one is compiled only once a text holds one of these. Empty if none is known.
std::vector<std::string> required_texts(std::string_view pattern);

// Lists like that of `required_texts`, each of which a match must satisfy. None for a pattern that is a choice.
std::vector<std::vector<std::string>> required_parts(std::string_view pattern);

// The shortest that required_texts gives.
inline constexpr std::size_t shortest_required_text = 3;

}  // namespace cudafit::logs
