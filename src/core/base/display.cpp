#include "core/base/display.hpp"

#include <re2/re2.h>

#include <fmt/format.h>

#include "core/base/strings.hpp"

namespace cudafit {
namespace {

struct Character {
    char32_t code = 0;
    std::size_t bytes = 1;
    bool valid = true;
};

Character first_character(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text[0]);
    if (lead < 0x80) return {lead};
    const Character invalid{lead, 1, false};
    const std::size_t bytes = lead >= 0xF0 ? 4 : (lead >= 0xE0 ? 3 : 2);
    if (lead < 0xC2 || lead > 0xF4 || text.size() < bytes) return invalid;
    char32_t code = lead & (0x7FU >> bytes);
    for (const char next : text.substr(1, bytes - 1)) {
        if ((next & 0xC0) != 0x80) return invalid;
        code = (code << 6) | static_cast<char32_t>(next & 0x3F);
    }
    const bool overlong = (bytes == 3 && code < 0x800) || (bytes == 4 && code < 0x10000);
    const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    return overlong || surrogate || code > 0x10FFFF ? invalid : Character{code, bytes};
}

bool is_control(char32_t code) { return code < 0x20 || (code >= 0x7F && code < 0xA0); }

bool changes_direction(char32_t code) {
    return (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

bool is_wide(char32_t code) {
    return (code >= 0x1100 && code <= 0x115F) || (code >= 0x2E80 && code <= 0xA4CF) ||
           (code >= 0xAC00 && code <= 0xD7A3) || (code >= 0xF900 && code <= 0xFAFF) ||
           (code >= 0xFE30 && code <= 0xFE6F) || (code >= 0xFF00 && code <= 0xFF60) ||
           (code >= 0x1F300 && code <= 0x1FAFF) || (code >= 0x20000 && code <= 0x3FFFD);
}

// The length of the first piece that must stay on one line, with the closing punctuation and spaces after it.
std::size_t unbreakable_length(std::string_view text) {
    constexpr std::u32string_view closing = U" ，。；：、？！）”";
    constexpr std::u32string_view opening = U"（“";
    std::size_t length = 0;
    bool in_path = false;  // people copy it, Chinese names and all
    for (char32_t previous = 0; length < text.size();) {
        const Character next = first_character(text.substr(length));
        in_path = previous == '/' || previous == '\\' || (in_path && !is_among(previous, closing));
        const bool may_break = previous == ' ' || (!in_path && (is_wide(previous) || is_wide(next.code)));
        if (length > 0 && may_break && !is_among(next.code, closing) && !is_among(previous, opening)) break;
        previous = next.code;
        length += next.bytes;
    }
    return length;
}

}  // namespace

std::string printable(std::string_view text) {
    std::string shown;
    while (!text.empty()) {
        const Character next = first_character(text);
        const auto code = static_cast<unsigned>(next.code);
        if (next.code == '\t') {
            shown += ' ';
        } else if (!next.valid || is_control(next.code)) {
            shown += fmt::format("\\x{:02x}", code);
        } else if (changes_direction(next.code)) {
            shown += fmt::format("\\u{:04x}", code);
        } else {
            shown += text.substr(0, next.bytes);
        }
        text.remove_prefix(next.bytes);
    }
    return shown;
}

std::size_t display_width(std::string_view text) {
    std::size_t width = 0;
    while (!text.empty()) {
        if (text.starts_with("\x1b[")) {
            text = after(text, "m");
            continue;
        }
        const Character next = first_character(text);
        const bool combines = next.code >= 0x300 && next.code <= 0x36F;
        if (!combines) width += is_wide(next.code) ? 2 : 1;
        text.remove_prefix(next.bytes);
    }
    return width;
}

std::string pad_right(std::string_view text, std::size_t width) {
    return std::string(text) + std::string(width - std::min(width, display_width(text)), ' ');
}

std::vector<std::string> wrap(std::string_view text, std::size_t width) {
    std::vector<std::string> lines(1);
    std::size_t used = 0;
    while (!text.empty()) {
        const auto piece = text.substr(0, unbreakable_length(text));
        if (width > 0 && used > 0 && used + display_width(trim(piece)) > width) {
            lines.back().erase(lines.back().find_last_not_of(' ') + 1);
            lines.emplace_back();
            used = 0;
        }
        lines.back() += piece;
        used += display_width(piece);
        text.remove_prefix(piece.size());
    }
    return lines;
}

void append_spaced(std::string& sentence, std::string_view piece) {
    const auto is_chinese = [](std::string_view text) {
        return !text.empty() && first_character(text).code >= 0x4E00 && first_character(text).code <= 0x9FFF;
    };
    // A Chinese character has three bytes.
    const auto ends_in_chinese = [&](std::size_t end) { return end >= 3 && is_chinese(sentence.substr(end - 3, 3)); };
    const auto is_latin = [](char byte) {
        return is_letter(byte) || is_digit(byte) || is_among(byte, std::string_view("/~-<>+*)%"));
    };
    if (sentence.empty() || piece.empty()) {
        sentence += piece;
        return;
    }
    if (sentence.back() == ' ' && ends_in_chinese(sentence.size() - 1) && is_chinese(piece)) sentence.pop_back();
    if (ends_in_chinese(sentence.size()) && piece.front() == ' ' && is_chinese(piece.substr(1))) piece.remove_prefix(1);
    if ((ends_in_chinese(sentence.size()) && is_latin(piece.front())) ||
        (is_latin(sentence.back()) && is_chinese(piece)))
        sentence += ' ';
    sentence += piece;
}

std::string half_width(std::string_view text) {
    constexpr std::u32string_view wide = U"\u3000、。—–“”‘’【】";
    constexpr std::string_view narrow = " ,.--\"\"''[]";
    std::string plain;
    while (!text.empty()) {
        const Character next = first_character(text);
        if (next.code >= 0xFF01 && next.code <= 0xFF5E) {
            plain += static_cast<char>(next.code - 0xFF01 + '!');
        } else if (const auto place = wide.find(next.code); place != std::u32string_view::npos) {
            plain += narrow[place];
        } else {
            plain += text.substr(0, next.bytes);
        }
        text.remove_prefix(next.bytes);
    }
    return plain;
}

std::string without_escapes(std::string_view raw) {
    // The second form is a colour code whose escape byte was lost in pasting.
    static const RE2 escape(
        R"(\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\(B|\[\d\d?(?:;\d+)*m|\x00)", RE2::Latin1);
    std::string text(raw);
    if (raw.find_first_of(std::string_view("\x1b[\0", 3)) != std::string_view::npos) {
        RE2::GlobalReplace(&text, escape, "");
    }
    return text;
}

}  // namespace cudafit
