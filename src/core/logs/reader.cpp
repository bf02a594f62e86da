#include "core/logs/reader.hpp"

#include "core/base/strings.hpp"

namespace cudafit::logs {
namespace {

constexpr std::size_t block_size = std::size_t{128} * 1024;
// A block starts with the last lines of the one before, so that a message of several lines is whole in one of them.
constexpr std::size_t shared_lines = 16;
// A longer line is read as pieces that overlap.
constexpr std::size_t longest_line = 4096;
constexpr std::size_t shared_bytes = 512;

}  // namespace

void Reader::feed(std::string_view text) {
    while (!text.empty()) {
        const auto room = text.substr(0, longest_line - unfinished_.size());
        const auto ending = std::ranges::find_if(room, [](char byte) { return byte == '\n' || byte == '\r'; });
        const auto length = static_cast<std::size_t>(ending - room.begin());
        unfinished_ += room.substr(0, length);
        text.remove_prefix(length);
        if (ending != room.end()) {
            end_line();
            line_number_ += text.front() == '\n' ? 1 : 0;
            text.remove_prefix(1);
        } else if (unfinished_.size() == longest_line) {
            add_line(unfinished_);
            unfinished_.erase(0, longest_line - shared_bytes);
        }
    }
}

void Reader::end_line() {
    if (!unfinished_.empty()) add_line(unfinished_);
    unfinished_.clear();
}

void Reader::add_line(std::string_view raw) {
    Line line = clean_line(raw, line_number_);
    if (line.text.empty()) return;
    block_bytes_ += line.text.size() + 1;
    block_.push_back(std::move(line));
    if (block_bytes_ < block_size) return;
    scanner_.scan(block_, facts_);
    block_.erase(block_.begin(), block_.end() - static_cast<std::ptrdiff_t>(std::min(shared_lines, block_.size())));
    block_bytes_ = 0;
}

Facts Reader::finish() {
    end_line();
    if (block_bytes_ > 0) scanner_.scan(block_, facts_);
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
