#include "system/encoding.hpp"

#include <gtest/gtest.h>

namespace cudafit {
namespace {

constexpr std::string_view gbk_sample = "\xD5\xD2\xB2\xBB\xB5\xBD\xD6\xB8\xB6\xA8\xB5\xC4\xC4\xA3\xBF\xE9\xA1\xA3";

TEST(Encoding, KeepsUtf8EvenWithOneForeignCharacter) { EXPECT_EQ(to_utf8("couldn’t load"), "couldn’t load"); }

TEST(Encoding, DropsTheByteOrderMark) { EXPECT_EQ(to_utf8("\xEF\xBB\xBFtorch"), "torch"); }

TEST(Encoding, ReadsUtf16InBothOrders) {
    using namespace std::string_view_literals;
    EXPECT_EQ(to_utf8("\xFF\xFE"
                      "1\0.\0\x2D\x4E"sv),
              "1.中");
    EXPECT_EQ(to_utf8("\xFE\xFF\0"
                      "1\0.\x4E\x2D"sv),
              "1.中");
}

TEST(Encoding, DetectsGbkAfterAsciiPieces) {
    TextDecoder decoder;
    EXPECT_EQ(decoder.decode("OSError: "), "OSError: ");
    EXPECT_EQ(decoder.decode(gbk_sample), "找不到指定的模块。");
}

TEST(Encoding, JoinsACharacterCutBetweenPieces) {
    auto decoder = TextDecoder::from("gbk").value();
    EXPECT_EQ(decoder.decode(gbk_sample.substr(0, 3)), "找");
    EXPECT_EQ(decoder.decode(gbk_sample.substr(3, 3)), "不到");
}

TEST(Encoding, MarksInvalidBytes) { EXPECT_EQ(TextDecoder::from("utf-8")->decode("a\xFFz"), "a\xEF\xBF\xBDz"); }

TEST(Encoding, RefusesAnUnknownName) { EXPECT_FALSE(TextDecoder::from("no-such-encoding")); }

}  // namespace
}  // namespace cudafit
