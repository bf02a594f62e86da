#include "core/logs/scanner.hpp"

#include <re2/re2.h>

#include "core/base/strings.hpp"
#include "core/logs/captures.hpp"
#include "core/logs/pattern_index.hpp"

namespace cudafit::logs {

Scanner::Scanner() {
    // A pattern is retired once it has said all it can, which bounds the time that a repetitive log takes.
    constexpr std::size_t most_matches = 1000;
    for (const auto& pattern : PatternIndex::get().patterns()) {
        matches_left_.push_back(contains(pattern.text(), "(?P<") ? most_matches : 1);
    }
}

bool Scanner::run(std::size_t index, const Passage& passage, Facts& facts) {
    const Pattern& pattern = PatternIndex::get().patterns()[index];
    const RE2& regex = pattern.regex();
    const int group_count = std::max(regex.NumberOfCapturingGroups(), 0) + 1;
    std::vector<re2::StringPiece> groups(static_cast<std::size_t>(group_count));
    const std::string& text = passage.text;
    bool found = false;
    for (std::size_t from = 0; matches_left_[index] > 0 && from < text.size();) {
        if (!regex.Match(text, from, text.size(), RE2::UNANCHORED, groups.data(), group_count)) break;
        const auto begin = static_cast<std::size_t>(groups.front().data() - text.data());
        from = begin + std::max(groups.front().size(), std::size_t{1});
        if (pattern.exception() != nullptr && RE2::PartialMatch(groups.front(), *pattern.exception())) continue;
        --matches_left_[index];
        found = true;
        const Fact seen{"", passage.excerpt(begin, from), passage.number_at(begin), index};
        Captures captures;
        for (const auto& [name, group] : regex.NamedCapturingGroups()) {
            const auto piece = groups[static_cast<std::size_t>(group)];
            if (piece.data() != nullptr) captures[name] = std::string(piece.data(), piece.size());
        }
        facts.add(pattern.signature().name, seen);
        add_captures(captures, seen, facts);
    }
    return found;
}

void Scanner::scan(std::span<const Line> lines, Facts& facts) {
    const Passage written = as_written(lines);
    const Passage joined = unwrapped(lines);
    const bool differ = joined.text != written.text;
    const auto& patterns = PatternIndex::get().patterns();
    const auto worth = PatternIndex::get().worth_trying(written.text);
    for (std::size_t index = 0; index < patterns.size(); ++index) {
        if (!worth[index] || matches_left_[index] == 0) continue;
        const bool found = run(index, joined, facts);
        // Rows of a table are equally long, so they may have been joined by mistake.
        if (differ && (!found || patterns[index].text().starts_with('^'))) run(index, written, facts);
    }
}

}  // namespace cudafit::logs
