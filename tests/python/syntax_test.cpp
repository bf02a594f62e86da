// What cudafit adds to Python's syntax. oracle_test.cpp covers the rest.
#include <gtest/gtest.h>

#include "core/python/requirement.hpp"
#include "core/python/requirements_file.hpp"
#include "core/python/wheel_name.hpp"

namespace cudafit::python {
namespace {

TEST(VersionRanges, FollowPip) {
    const std::vector<std::tuple<std::string, std::string, bool>> cases{
        {"==2.5", "2.5.0", true},      {"==2.5", "2.5.1", false},         {"==2.5.*", "2.5.1", true},
        {"~=2.1", "2.9.0", true},      {"~=2.1.0", "2.2.0", false},       {">=1.8, !=2.4.0", "2.4.0", false},
        {"<2.10", "2.9.1", true},      {"==2.3.1+cu118", "2.3.1", false}, {"==0.0.22", "0.0.22.post7", false},
        {">=2.1.0rc1", "2.1.0", true}, {">=2.1.0", "2.1.0.dev3", false},  {"==2.3.1", "2.3.1+cpu", true}};
    for (const auto& [range, version, expected] : cases) {
        EXPECT_EQ(VersionRange::parse(range)->allows(version), expected) << range << " " << version;
    }
    for (const char* text : {"2.3", "=>2", "==", "==2; x", "==2.3.1foo"})
        EXPECT_FALSE(VersionRange::parse(text)) << text;
}

TEST(VersionRanges, TellTheirReleaseAndVariant) {
    const auto range = *VersionRange::parse(">=2, ==2.3.1+CU118, !=2.3.1+cpu");
    EXPECT_EQ(range.pinned(), "2.3.1");
    EXPECT_EQ(range.local(), "cu118");
    EXPECT_EQ(range.floor(), (Version{2, 3, 1}));
    EXPECT_EQ(range.releases().text(), ">=2,==2.3.1");
    EXPECT_EQ(VersionRange::parse("==2.3.*")->pinned(), "");
}

TEST(WheelTags, NameTheirGlibc) {
    const std::vector<std::pair<std::string, std::optional<Version>>> cases{
        {"manylinux1_x86_64", Version{2, 5}},
        {"manylinux2010_x86_64", Version{2, 12}},
        {"manylinux2014_aarch64", Version{2, 17}},
        {"manylinux_2_28_x86_64.manylinux_2_27_x86_64", Version{2, 27}},
        {"linux_x86_64", std::nullopt},
        {"musllinux_1_2_x86_64", std::nullopt},
        {"win_amd64", std::nullopt}};
    for (const auto& [platform, glibc] : cases)
        EXPECT_EQ(WheelTag::parse("py3-none-" + platform).glibc(), glibc) << platform;
}

TEST(PipArguments, ComeBackAsPipTakesThem) {
    for (const char* text :
         {"Pillow[a,b]>=9,<11", "a @ https://x.example/a.zip", "./a b/c.whl[d]", "C:\\w\\a.zip", "."})
        EXPECT_EQ(parse_pip_argument(text)->text(), text);
    EXPECT_EQ(parse_pip_argument("a[b] @ ./a.zip")->text(), "./a.zip[b]");
    for (const char* text : {"", "torch==2.3.1 https://x.example/simple", "torch==2.3.1;bogus", "pip install torch"})
        EXPECT_FALSE(parse_pip_argument(text)) << text;
}

Result<RequirementsFile> file_of(const std::string& text) {
    return read_requirements_files({"r.txt"}, {.read = [&](const std::string&) { return Result<std::string>(text); },
                                               .find = [](const std::string&) { return ""; },
                                               .variable = [](const std::string&) { return std::nullopt; }});
}

TEST(RequirementsFiles, KeepWhatPipWouldLose) {
    const auto file = file_of("a\t-f C:\\wheels\\new # see \\\nb\n-r r.txt\n");
    ASSERT_TRUE(file);
    ASSERT_EQ(file->entries.size(), 2);
    EXPECT_EQ(file->entries[1].text, "b");
    EXPECT_EQ(file->options.at(0).value, "C:\\wheels\\new");
}

TEST(RequirementsFiles, RefuseWhatCouldNotRun) {
    for (const char* text :
         {"-i https://${TOKEN}@x.example", "-f", "-f 'open", "- torch", "-r https://x.example/r.txt"})
        EXPECT_FALSE(file_of(text)) << text;
}

}  // namespace
}  // namespace cudafit::python
