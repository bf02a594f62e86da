#include "system/encoding.hpp"

#include <iconv.h>
#include <re2/re2.h>
#include <uchardet.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>

#include "core/base/strings.hpp"

namespace cudafit {
namespace {

std::string detected_encoding(std::string_view bytes) {
    // uchardet takes UTF-8 with joined emoji for a Latin encoding. A piece may end within a character.
    if (RE2::FullMatch({bytes.data(), bytes.size()}, R"((?s)[\x00-\x7f]*[^\x00-\x7f].*\C{0,3})")) return "UTF-8";
    // uchardet is unsure until it has seen some characters, and a log may hold only one that is not ASCII.
    constexpr int showings = 8;
    const std::unique_ptr<uchardet, decltype(&uchardet_delete)> detector(uchardet_new(), uchardet_delete);
    for (int showing = 0; showing < showings; ++showing) {
        uchardet_handle_data(detector.get(), bytes.data(), bytes.size());
    }
    uchardet_data_end(detector.get());
    return uchardet_get_charset(detector.get());
}

}  // namespace

Result<TextDecoder> TextDecoder::from(const std::string& encoding) {
    TextDecoder decoder;
    if (!decoder.open(encoding)) return fail("encoding.unknown", {{"encoding", encoding}});
    return decoder;
}

bool TextDecoder::open(const std::string& encoding) {
    if (encoding.empty()) return false;
    iconv_t converter = iconv_open("UTF-8", encoding.c_str());
    if (reinterpret_cast<std::intptr_t>(converter) == -1) return false;
    converter_ = std::shared_ptr<void>(converter, iconv_close);
    return true;
}

std::string TextDecoder::decode(std::string_view bytes) {
    if (!converter_) {
        const bool ascii = std::ranges::all_of(bytes, [](unsigned char byte) { return byte < 0x80; });
        if (ascii || !(open(detected_encoding(bytes)) || open("UTF-8"))) return std::string(bytes);
    }
    unfinished_ += bytes;
    char* input = unfinished_.data();
    std::size_t input_left = unfinished_.size();
    std::string text;
    std::array<char, 16384> buffer{};
    while (input_left > 0) {
        char* output = buffer.data();
        std::size_t output_left = buffer.size();
        errno = 0;
        iconv(converter_.get(), &input, &input_left, &output, &output_left);
        const int problem = errno;
        text.append(buffer.data(), output);
        if (problem == EINVAL) break;
        if (problem == E2BIG || input_left == 0) continue;
        text += "\xEF\xBF\xBD";
        ++input;
        --input_left;
    }
    unfinished_.erase(0, unfinished_.size() - input_left);
    return replace_all(text, "\xEF\xBB\xBF", "");
}

std::string to_utf8(std::string_view bytes) { return TextDecoder().decode(bytes); }

}  // namespace cudafit
