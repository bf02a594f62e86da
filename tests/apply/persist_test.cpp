#include <gtest/gtest.h>

#include "apply/shell/variable_change.hpp"
#include "support/scratch.hpp"
#include "system/files.hpp"

namespace cudafit::apply {
namespace {

TEST(ProfileBlock, AddingAndRemovingGivesBackTheSameBytes) {
    const Scratch scratch;
    for (const std::string own : {"", "a", "a\n", "a\n\n", "\n", "\xEF\xBB\xBF# \xB0\xE6\r\nb\r\n"}) {
        const std::string path = scratch.write("profile", own);
        ASSERT_TRUE(write_profile_block(path, "toolkit", "one\n"));
        ASSERT_TRUE(write_profile_block(path, "fix", "other\n"));
        ASSERT_TRUE(write_profile_block(path, "toolkit", "two\n"));
        EXPECT_EQ(read_file_or_empty(path).find("one"), std::string::npos);
        EXPECT_EQ(remove_profile_block(path, "toolkit"), true);
        EXPECT_EQ(remove_profile_block(path, "fix"), true);
        EXPECT_EQ(read_file(path), own);
    }
}

TEST(ProfileBlock, AFileMadeForItGoesWithIt) {
    const Scratch scratch;
    ASSERT_TRUE(write_profile_block(scratch.path("new/profile"), "toolkit", "one\n"));
    EXPECT_EQ(remove_profile_block(scratch.path("new/profile"), "toolkit"), true);
    EXPECT_EQ(kind_of(scratch.path("new/profile")), FileKind::missing);
}

TEST(ProfileBlock, LinesAddedLaterStayApart) {
    const Scratch scratch;
    const std::string path = scratch.write("profile", "before");
    ASSERT_TRUE(write_profile_block(path, "toolkit", "one\n"));
    scratch.write("profile", read_file_or_empty(path) + "after\n");
    EXPECT_EQ(remove_profile_block(path, "toolkit"), true);
    EXPECT_EQ(read_file_or_empty(path), "before\nafter\n");
}

TEST(ProfileBlock, OneThatLostAMarkIsLeftAlone) {
    const Scratch scratch;
    const std::string text = "# >>> cudafit toolkit >>>\nthe user's own\n";
    const std::string path = scratch.write("profile", text);
    EXPECT_FALSE(write_profile_block(path, "toolkit", "one\n"));
    EXPECT_FALSE(remove_profile_block(path, "toolkit"));
    EXPECT_EQ(read_file_or_empty(path), text);
}

TEST(VariableChange, WindowsEntriesMatchHoweverTheyAreSpelled) {
    const VariableChange drop{VariableChange::Kind::drop, "Path", R"(C:\CUDA\bin)"};
    EXPECT_EQ(changed_value(R"(%A%;"c:\cuda\BIN\";;%B%;)", drop, ';'), "%A%;;%B%;");
    EXPECT_EQ(changed_value(R"(C:\CUDA\bin)", drop, ';'), std::nullopt);
}

TEST(VariableChange, UndoKeepsWhatOthersChangedSince) {
    EXPECT_EQ(undone_value("a;old;b;", "new;a;b;", "new;a;b;", true, ';'), "a;old;b;");
    EXPECT_EQ(undone_value("a;old;b", "new;a;b", "theirs;new;b", true, ';'), "theirs;b;old");
    EXPECT_EQ(undone_value("a;old;b", "new;a;b", "a;old;b", true, ';'), "a;old;b");
    EXPECT_EQ(undone_value(std::nullopt, "ours", "theirs", false, ';'), "theirs");
}

}  // namespace
}  // namespace cudafit::apply
