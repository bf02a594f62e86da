#include "core/logs/reader.hpp"

#include <re2/re2.h>

#include <utility>

#include "core/base/strings.hpp"
#include "core/logs/pattern_index.hpp"

namespace cudafit::logs {
namespace {

constexpr std::size_t block_size = std::size_t{128} * 1024;
// A block starts with the last lines of the one before, so that a message of several lines is whole in one of them.
constexpr std::size_t shared_lines = 16;
// A longer line is read as pieces that overlap.
constexpr std::size_t longest_line = 4096;
constexpr std::size_t shared_bytes = 512;

}  // namespace

Reader::Reader() {
    // A pattern is retired once it has said all it can, which bounds the time that a repetitive log takes.
    constexpr std::size_t most_matches = 1000;
    for (const auto& pattern : PatternIndex::get().patterns()) {
        matches_left_.push_back(contains(pattern.text(), "(?P<") ? most_matches : 1);
    }
}

bool Reader::run(std::size_t index, const Passage& passage) {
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
        Captures captures = pattern.signature().means;
        for (const auto& [name, group] : regex.NamedCapturingGroups()) {
            const auto piece = groups[static_cast<std::size_t>(group)];
            if (piece.data() != nullptr) captures[name] = std::string(piece.data(), piece.size());
        }
        facts_.add(pattern.signature().name, seen);
        add_captures(captures, seen, facts_);
    }
    return found;
}

void Reader::scan() {
    const Passage written = passage_of(block_, Cuts::kept);
    const Passage joined = passage_of(block_, Cuts::joined);
    const bool differ = joined.text != written.text;
    const auto& patterns = PatternIndex::get().patterns();
    const auto worth = PatternIndex::get().worth_trying(written.text);
    for (std::size_t index = 0; index < patterns.size(); ++index) {
        if (!worth[index] || matches_left_[index] == 0) continue;
        const bool found = run(index, joined);
        // Rows of a table are equally long, so they may have been joined by mistake.
        if (differ && (!found || patterns[index].text().starts_with('^'))) run(index, written);
    }
}

void Reader::feed(std::string_view text) {
    while (!text.empty()) {
        const auto room = text.substr(0, longest_line - unfinished_.size());
        const auto ending = std::ranges::find_if(room, [](char byte) { return byte == '\n' || byte == '\r'; });
        const auto length = static_cast<std::size_t>(ending - room.begin());
        unfinished_ += room.substr(0, length);
        text.remove_prefix(length);
        if (ending != room.end()) {
            add_line(std::exchange(unfinished_, {}));
            line_number_ += text.front() == '\n' ? 1 : 0;
            text.remove_prefix(1);
        } else if (unfinished_.size() == longest_line) {
            add_line(unfinished_);
            unfinished_.erase(0, longest_line - shared_bytes);
        }
    }
}

void Reader::add_line(std::string_view raw) {
    if (raw.empty()) return;
    Line line = clean_line(raw, line_number_);
    if (line.text.empty()) return;
    block_bytes_ += line.text.size() + 1;
    block_.push_back(std::move(line));
    if (block_bytes_ < block_size) return;
    scan();
    block_.erase(block_.begin(), block_.end() - static_cast<std::ptrdiff_t>(std::min(shared_lines, block_.size())));
    block_bytes_ = 0;
}

Facts Reader::finish() {
    add_line(std::exchange(unfinished_, {}));
    if (block_bytes_ > 0) scan();
    return std::move(facts_);
}

Facts read_text(std::string_view text) {
    Reader reader;
    reader.feed(text);
    return reader.finish();
}

bool looks_binary(std::string_view start) {
    constexpr std::size_t sample = 8192;
    constexpr std::string_view in_text = "\a\b\t\n\v\f\r\x1b";
    start = start.substr(0, sample);
    std::size_t strange = 0;
    char previous = ' ';
    for (const char byte : start) {
        // Single zero bytes are left by tools that append UTF-16 to a log.
        const bool control = static_cast<unsigned char>(byte) < ' ' && !is_among(byte, in_text);
        strange += control && (byte != '\0' || previous == '\0') ? 1 : 0;
        previous = byte;
    }
    return strange * 25 > start.size();
}

}  // namespace cudafit::logs
