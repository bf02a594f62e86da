#include "core/logs/pattern.hpp"

#include <gmock/gmock.h>
#include <re2/re2.h>

#include "core/logs/pattern_index.hpp"
#include "core/logs/reader.hpp"

namespace cudafit::logs {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(Pattern, ASpaceMatchesALineBreakButNotInsideAClass) {
    EXPECT_TRUE(RE2::FullMatch("no\n  device", to_regex("no device")));
    EXPECT_FALSE(RE2::FullMatch("a\nb", to_regex("a[ ]b")));
}

TEST(Pattern, ExpandsShorthandsAndKeepsCounts) { EXPECT_TRUE(RE2::FullMatch("v12.4.1-ab", to_regex("v{v}-[a-z]{2}"))); }

TEST(Pattern, RequiresItsLongestCertainText) {
    EXPECT_THAT(required_texts("No kernel image"), ElementsAre("nokernelimage"));
    EXPECT_THAT(required_texts(R"(ab\.cdx?\d+ef)"), ElementsAre("ab.cd"));
    EXPECT_THAT(required_texts("x(?:first|second one)(?:but not this)?"), ElementsAre("first", "secondone"));
    EXPECT_THAT(required_texts(R"((?:long enough|\d+)z)"), IsEmpty());
    EXPECT_THAT(required_texts("{code}2"), testing::Contains("failure"));
}

TEST(Pattern, RequiresEveryPartOfASequence) {
    using Parts = std::vector<std::vector<std::string>>;
    EXPECT_EQ(required_parts(R"((?:CUDA|GPU) (?:runtime )?error\W35)"), (Parts{{"cuda", "gpu"}, {"error"}, {"35"}}));
    EXPECT_EQ(required_parts("driver.*old|runtime"), Parts{});
}

TEST(Signatures, EveryPatternCompiles) {
    ASSERT_FALSE(signatures().empty());
    for (const auto& pattern : PatternIndex::get().patterns()) {
        EXPECT_TRUE(pattern.regex().ok()) << pattern.text();
        EXPECT_TRUE(pattern.exception() == nullptr || pattern.exception()->ok()) << pattern.signature().except;
    }
}

TEST(Signatures, TheIndexSkipsNoPatternThatMatches) {
    const auto& index = PatternIndex::get();
    for (const auto& signature : signatures()) {
        const auto worth = index.worth_trying(signature.example);
        for (std::size_t place = 0; place < worth.size(); ++place) {
            const Pattern& pattern = index.patterns()[place];
            EXPECT_TRUE(worth[place] || !RE2::PartialMatch(signature.example, pattern.regex())) << pattern.text();
        }
    }
}

TEST(Signatures, EveryExampleMatchesAndGivesItsFacts) {
    for (const auto& signature : signatures()) {
        const Facts facts = read_text(signature.example);
        EXPECT_TRUE(facts.has(signature.name) || signature.patterns.empty()) << signature.name;
        for (const auto& [name, value] : signature.gives) EXPECT_EQ(facts.text(name), value) << signature.name;
    }
}

TEST(Conditions, AskForFactsAndAnyOfTheirValues) {
    Facts facts;
    facts.add_if(true, "age", "old");
    facts.add_if(true, "age", "dropped");
    facts.add_if(false, "age", "new");
    EXPECT_TRUE(facts.satisfy("age, age=dropped, age~^o, !age=new, !age~^n, !gpu, !gpu=old"));
    for (const char* condition : {"age=new", "age=drop", "!age", "!age=old", "age, gpu", "gpu~.*"}) {
        EXPECT_FALSE(facts.satisfy(condition)) << condition;
    }
}

}  // namespace
}  // namespace cudafit::logs
