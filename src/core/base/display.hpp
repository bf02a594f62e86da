#pragma once

#include <string>
#include <string_view>
#include <vector>

// UTF-8 text as a terminal shows it.
namespace cudafit {

// With control codes, direction overrides and invalid bytes spelled out as \x1b or \u202e.
std::string printable(std::string_view text);
// Columns taken: two for a Chinese character, none for a colour code.
std::size_t display_width(std::string_view text);
std::string pad_right(std::string_view text, std::size_t width);
// Breaks at spaces and between Chinese characters, never inside a word or path. A width of 0 breaks nothing.
std::vector<std::string> wrap(std::string_view text, std::size_t width);

// Joins two pieces of a Chinese sentence: a space parts a Chinese character from Latin text, and none stands between
// two.
void append_spaced(std::string& sentence, std::string_view piece);
// As typed with a Chinese input method, in ASCII: full-width letters and punctuation, "、", dashes and curly quotes.
std::string half_width(std::string_view text);

// Without a terminal's colour codes and the like.
std::string without_escapes(std::string_view raw);

}  // namespace cudafit
