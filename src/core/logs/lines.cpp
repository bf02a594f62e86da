#include "core/logs/lines.hpp"

#include <re2/re2.h>

#include <array>
#include <map>

#include "core/base/display.hpp"
#include "core/base/strings.hpp"

namespace cudafit::logs {
namespace {

constexpr bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

// Chinese systems and word processors write these in place of the ASCII ones that patterns name.
void simplify_punctuation(std::string& text) {
    static const std::map<std::string_view, std::string_view> plain{
        {"‘", "'"},      {"’", "'"},      {"“", "\""},    {"”", "\""}, {"：", ": "},
        {"\u00A0", " "}, {"\u3000", " "}, {"\u200B", ""}, {"│", "|"},
    };
    for (const auto& [fancy, simple] : plain) {
        if (contains(text, fancy)) text = replace_all(text, fancy, simple);
    }
}

std::string_view without_prefixes(std::string_view text) {
    static const RE2 prefixes(
        R"((?:\s+|>)"  // quoting
        R"(|\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ]|\w{3} +\d+ )?\d\d:\d\d:\d\d[\d.,]*(?:Z|[+-]\d\d:?\d\d)?\]?(?: [-|] |:)?)"
        R"(|\[ *\d+\.\d+\]|\[\w{3} \w{3} [ \d:]+\])"                 // dmesg
        R"(|#\d+ \d+\.\d+ |\d\d?\.\d{3} )"                           // docker build
        R"(|\d+>|\[rank\d+\]:|\(\w+ pid=\d+\)|[\w.-]+ kernel: )*)",  // MSBuild, workers, syslog
        RE2::Latin1);
    re2::StringPiece rest(text.data(), text.size());
    RE2::Consume(&rest, prefixes);
    return trim({rest.data(), rest.size()});
}

// Notebooks and `rich` print the source around each frame, with the messages of branches that were not taken.
bool is_source_listing(std::string_view text) {
    static const RE2 listing(R"((?:\| +)?\d+ +(?:\||raise |assert |warn|if |f?["']))", RE2::Latin1);
    if (text.empty() || !(is_digit(text.front()) || text.front() == '|')) return false;
    re2::StringPiece rest(text.data(), text.size());
    return RE2::Consume(&rest, listing) && !contains(text, "#error");
}

// The sizes at which lines seem cut: the greatest, and usual terminal widths that several lines have.
std::vector<std::size_t> edges_of(std::span<const Line> lines, std::size_t Line::*size) {
    constexpr std::size_t narrowest = 40;
    constexpr std::array usual{72UL, 79UL, 80UL, 100UL, 119UL, 120UL, 132UL};
    std::map<std::size_t, std::size_t> counts;
    for (const auto& line : lines) ++counts[line.*size];
    std::vector<std::size_t> edges;
    for (const auto& [width, count] : counts) {
        const bool greatest = width == counts.rbegin()->first && (count > 1 || width % 10 == 0);
        const bool is_usual = is_among(width, usual) && (count > 1 || width == counts.rbegin()->first);
        if (width >= narrowest && (greatest || is_usual)) edges.push_back(width);
    }
    return edges;
}

}  // namespace

Line clean_line(std::string_view raw, std::size_t number) {
    std::string shown = without_escapes(raw);
    Line line{.number = number, .bytes = shown.size()};
    line.width = shown.size() - static_cast<std::size_t>(std::ranges::count_if(shown, continues_character));
    if (line.width != line.bytes) simplify_punctuation(shown);
    const auto text = without_prefixes(shown);
    if (!is_source_listing(text)) line.text = text;
    // White space at a cut belongs to the sentence.
    line.ends_in_space = shown.ends_with(' ');
    line.starts_with_space = shown.starts_with(' ');
    return line;
}

std::size_t Passage::number_at(std::size_t offset) const {
    return numbers.at(static_cast<std::size_t>(std::ranges::upper_bound(starts, offset) - starts.begin()) - 1);
}

std::string Passage::excerpt(std::size_t begin, std::size_t end) const {
    constexpr std::size_t margin = 90;
    constexpr std::size_t longest = 260;
    const std::size_t line_start = begin == 0 ? 0 : text.rfind('\n', begin - 1) + 1;
    const std::size_t line_end = std::min(text.size(), text.find('\n', std::max(end, begin + 1) - 1));
    std::size_t first = line_end - line_start <= longest ? line_start : begin - std::min(margin, begin - line_start);
    std::size_t last = std::min(line_end, first + longest);
    while (first < last && continues_character(text[first])) ++first;
    while (last > first && last < text.size() && continues_character(text[last])) --last;
    const std::string words = join(split_words(std::string_view(text).substr(first, last - first)), " ");
    return (first > line_start ? "..." : "") + words + (last < line_end ? "..." : "");
}

Passage passage_of(std::span<const Line> lines, Cuts cuts) {
    const auto measured = cuts == Cuts::joined ? lines : lines.first(0);
    const auto widths = edges_of(measured, &Line::width);
    const auto byte_counts = edges_of(measured, &Line::bytes);
    Passage passage;
    for (std::size_t index = 0; index < lines.size(); ++index) {
        const Line& line = lines[index];
        passage.starts.push_back(passage.text.size());
        passage.numbers.push_back(line.number);
        passage.text += line.text;
        const bool at_edge = is_among(line.width, widths) || is_among(line.bytes, byte_counts);
        const bool hyphenated = line.text.size() > 1 && line.text.ends_with('-') &&
                                !is_among(line.text[line.text.size() - 2], std::string_view("- "));
        const bool ends_table_row = line.text.ends_with(" |") || line.text.ends_with("-+");
        if (cuts == Cuts::kept || index + 1 == lines.size() || ends_table_row || !(at_edge || hyphenated)) {
            passage.text += '\n';
        } else if (line.ends_in_space || lines[index + 1].starts_with_space) {
            passage.text += ' ';
        }
    }
    return passage;
}

}  // namespace cudafit::logs
