#include <iconv.h>

#include <array>
#include <cerrno>
#include <map>

#include "core/base/strings.hpp"
#include "system/win32.hpp"

namespace cudafit {
namespace {

constexpr UINT utf16_little = 1200;
constexpr UINT utf16_big = 1201;
constexpr UINT gb18030 = 54936;  // Wine has only its subset, 936
constexpr std::size_t longest_character = 4;

std::optional<UINT> code_page_named(const std::string& name) {
    static const std::map<std::string, UINT> pages{{"UTF8", CP_UTF8},
                                                   {"ASCII", CP_UTF8},
                                                   {"UTF16", utf16_little},
                                                   {"UTF16LE", utf16_little},
                                                   {"UTF16BE", utf16_big},
                                                   {"GB18030", IsValidCodePage(gb18030) ? gb18030 : 936},
                                                   {"GBK", 936},
                                                   {"GB2312", 936},
                                                   {"BIG5", 950},
                                                   {"SHIFTJIS", 932},
                                                   {"EUCJP", 20932},
                                                   {"EUCKR", 949},
                                                   {"UHC", 949},
                                                   {"KOI8R", 20866},
                                                   {"TIS620", 874},
                                                   {"MACCYRILLIC", 10007},
                                                   {"LATIN1", 28591}};
    if (const auto known = pages.find(name); known != pages.end()) return known->second;
    for (const auto& [prefix, first] : {std::pair{"CP", 0}, {"WINDOWS", 0}, {"IBM", 0}, {"ISO8859", 28590}}) {
        const auto number = name.starts_with(prefix) ? parse_integer(after(name, prefix)) : std::nullopt;
        if (number && IsValidCodePage(static_cast<UINT>(first + *number))) return static_cast<UINT>(first + *number);
    }
    return std::nullopt;
}

// Nothing unless `bytes` is exactly one character. A reversed byte-order mark switches `page`.
std::optional<std::string> one_character(std::string_view bytes, UINT& page) {
    std::array<wchar_t, longest_character> units{};
    std::size_t count = 0;
    if (page == utf16_little || page == utf16_big) {
        if (bytes == "\xFE\xFF") page = utf16_big;
        const std::size_t high = page == utf16_big ? 0 : 1;
        for (; 2 * count + 1 < bytes.size(); ++count) {
            const auto byte = [&](std::size_t index) { return static_cast<unsigned char>(bytes[2 * count + index]); };
            units[count] = static_cast<wchar_t>(byte(high) << 8U | byte(1 - high));
        }
        if (bytes.size() != (IS_HIGH_SURROGATE(units[0]) ? 4U : 2U)) return std::nullopt;
    } else if (bytes.size() == 1 && static_cast<unsigned char>(bytes[0]) < 0x80) {
        return std::string(bytes);
    } else {
        count = static_cast<std::size_t>(MultiByteToWideChar(
            page, MB_ERR_INVALID_CHARS, bytes.data(), static_cast<int>(bytes.size()), units.data(), units.size()));
    }
    return count == 0 ? std::nullopt : std::optional(win32::narrow({units.data(), count}));
}

// Whether more bytes could make a character of these, which are none.
bool is_unfinished(std::string_view bytes, UINT page) {
    if (bytes.size() == longest_character) return false;
    if (page == utf16_little || page == utf16_big) return true;
    if (page == gb18030) return bytes.size() == 1 || is_digit(bytes[1]);
    const auto first = static_cast<unsigned char>(bytes[0]);
    if (page != CP_UTF8) return bytes.size() == 1 && IsDBCSLeadByteEx(page, first);
    const auto continues = [](unsigned char byte) { return (byte & 0xC0U) == 0x80U; };
    return first >= 0xC2 && first <= 0xF4 && std::ranges::all_of(bytes.substr(1), continues);
}

std::size_t iconv_failure(int reason) {
    errno = reason;
    return static_cast<std::size_t>(-1);
}

}  // namespace
}  // namespace cudafit

iconv_t iconv_open(const char* /*to*/, const char* from) {
    std::string name = cudafit::upper(from);
    std::erase_if(name, [](char character) { return character == '-' || character == '_'; });
    const auto page = cudafit::code_page_named(name);
    return page ? new UINT(*page) : reinterpret_cast<iconv_t>(-1);
}

std::size_t iconv(iconv_t converter, char** input, std::size_t* input_left, char** output, std::size_t* output_left) {
    using namespace cudafit;
    while (*input_left > 0) {
        std::optional<std::string> character;
        std::size_t taken = 0;
        while (!character && taken < std::min(longest_character, *input_left)) {
            character = one_character({*input, ++taken}, *static_cast<UINT*>(converter));
        }
        if (!character)
            return iconv_failure(is_unfinished({*input, taken}, *static_cast<UINT*>(converter)) ? EINVAL : EILSEQ);
        if (character->size() > *output_left) return iconv_failure(E2BIG);
        *output += character->copy(*output, character->size());
        *output_left -= character->size();
        *input += taken;
        *input_left -= taken;
    }
    return 0;
}

int iconv_close(iconv_t converter) {
    delete static_cast<UINT*>(converter);
    return 0;
}
