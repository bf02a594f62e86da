#include "core/report/render/render.hpp"

#include <gtest/gtest.h>

#include "core/base/strings.hpp"

namespace cudafit::report {
namespace {

Document hidden_gpus() {
    const Finding finding{.id = FindingId::devices_hidden,
                          .subject = "CUDA_VISIBLE_DEVICES",
                          .message = Message::verbatim("no GPU is visible"),
                          .evidence = {Evidence::found(Message::verbatim("it is empty"))},
                          .fixes = {{Fix::Scope::variable, {}, {ChangeVariable::unset("CUDA_VISIBLE_DEVICES")}}}};
    Document document{.diagnosis = {{finding}}};
    document.findings();
    return document;
}

TEST(Rendering, OneFindingReachesEveryFormatInEachShell) {
    const Document document = hidden_gpus();
    EXPECT_EQ(as_text(document, {}),
              "error[devices-hidden]: no GPU is visible\n  found  it is empty\n  fix    unset CUDA_VISIBLE_DEVICES\n");
    const Style fish{.shell = Shell::fish};
    for (const auto& shown : {as_text(document, fish), as_markdown(document, "t", fish), as_json(document, fish)}) {
        for (const char* part : {"devices-hidden", "no GPU is visible", "it is empty", "set -e CUDA_VISIBLE_DEVICES"})
            EXPECT_TRUE(contains(shown, part)) << part << " in " << shown;
    }
}

TEST(Rendering, TablesAlignInTheLanguageChosenLater) {
    Document document;
    document.table({{say("report.error"), "1"}, {"abc", "2"}});
    EXPECT_EQ(as_text(document, {}), "error  1\nabc    2\n");
    EXPECT_EQ(as_text(document, {.language = Language::zh}), "错误  1\nabc   2\n");
}

TEST(Rendering, ParagraphsWrapUnderTheirLeadAndLinesDoNot) {
    const std::string words = "one two three four five six seven eight";
    Document document;
    document.paragraph(words, "1. ");
    document.line(words);
    EXPECT_EQ(as_text(document, {.width = 33}), "1. one two three four five six\n   seven eight\n" + words + "\n");
}

TEST(Rendering, MarksAndColoursFollowTheStyle) {
    const Text text = padded(mark(Tone::good) + dotted({"a", "", "b"}), 9) + "|";
    EXPECT_EQ(as_text(text, {.colour = true}), "\x1b[32m✓\x1b[0m a · b  |");
    EXPECT_EQ(as_text(text, {.marks = false}), "+ a | b  |");
}

TEST(Rendering, TextFromFilesBecomesNeitherControlCodeNorMarkup) {
    Document document;
    document.line("```\x1b[2J");
    document.attachments = {{"shown", {"x"}}, {"empty"}};
    EXPECT_EQ(as_text(document, {}), "```\\x1b[2J\n");
    EXPECT_EQ(as_markdown(document, "title", {.colour = true}),
              "### title\n\n````text\n```\\x1b[2J\n````\n"
              "\n<details><summary>shown</summary>\n\n```text\nx\n```\n\n</details>\n");
}

TEST(Rendering, JsonKeepsChineseReadableAndEscapesWhatATerminalWouldObey) {
    const auto json_of = [](const char* text, const Style& style) {
        return as_json(Document{.fields = {{"t", text}}}, style);
    };
    EXPECT_TRUE(contains(json_of("显卡", {}), "显卡"));
    EXPECT_TRUE(contains(json_of("显卡", {.ascii_json = true}), "\\u663e\\u5361"));
    EXPECT_TRUE(contains(json_of("a\177", {}), "a\\u007f"));
    EXPECT_TRUE(contains(json_of("a\302\233", {}), "a\\u009b"));
}

TEST(Rendering, JsonTellsNullFromLeftOutAndKeepsFalse) {
    Document document;
    document.fields = {{"null", null_if_empty("")},
                       {"absent", if_any(std::optional<int>())},
                       {"hollow", if_any(Record{{"inner", if_any(List{})}})},
                       {"no", if_any(false)},
                       {"versions", std::vector{Version{12, 4}}}};
    EXPECT_EQ(as_json_line(document, {}), "{\"schema\":1,\"null\":null,\"no\":false,\"versions\":[\"12.4\"]}\n");
}

}  // namespace
}  // namespace cudafit::report
