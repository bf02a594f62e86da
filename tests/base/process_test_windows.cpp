#include <gmock/gmock.h>

#include <thread>

#include "support/scratch.hpp"
#include "system/files.hpp"
#include "system/process.hpp"

namespace cudafit {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

// A batch file that never ends, and adds a line to beat.txt as fast as it can.
constexpr const char* endless_batch = "@echo off\r\n:again\r\necho beat>>beat.txt\r\ngoto again\r\n";

TEST(WindowsProcess, KeepsStreamsAndStatusApart) {
    const Scratch scratch;
    const auto batch = scratch.write("a b.bat", "@echo off\r\necho out %NAME%\r\necho err 1>&2\r\nexit 7\r\n");
    Variables variables = current_variables();
    variables["NAME"] = "value";

    const auto outcome = run_captured({.command = {batch}, .variables = variables});

    ASSERT_TRUE(outcome);
    EXPECT_EQ(outcome->output, "out value\r\n");
    EXPECT_THAT(outcome->errors, HasSubstr("err"));
    EXPECT_EQ(outcome->end, Outcome::End::exited);
    EXPECT_EQ(outcome->status, 7);
}

TEST(WindowsProcess, ArgumentsOfABatchFileStayText) {
    const Scratch scratch;
    const auto batch = scratch.write("quiet.bat", "@exit 0\r\n");

    const auto outcome = run_captured({.command = {batch, "x & echo injected"}});

    ASSERT_TRUE(outcome);
    EXPECT_TRUE(outcome->succeeded());
    EXPECT_EQ(outcome->output, "");
}

TEST(WindowsProcess, TimeLimitEndsGrandchildrenToo) {
    const Scratch scratch;
    scratch.write("endless.bat", endless_batch);
    const auto started = [&] { return is_file(scratch.path("beat.txt")); };
    const Launch launch{.command = {scratch.write("outer.bat", "@cmd /c endless.bat\r\n")}, .folder = scratch.path()};

    for (Launch limited = launch; !started();) {
        limited.time_limit = limited.time_limit.value_or(250ms) * 2;
        ASSERT_LT(limited.time_limit, 60s);
        ASSERT_EQ(run_captured(limited)->end, Outcome::End::timed_out);
    }

    std::this_thread::sleep_for(300ms);
    const std::string beats = read_file_or_empty(scratch.path("beat.txt"));
    std::this_thread::sleep_for(300ms);
    EXPECT_EQ(read_file_or_empty(scratch.path("beat.txt")), beats);
}

TEST(WindowsProcess, FindsProgramsByPathext) {
    const Scratch scratch;
    scratch.write("first/conda");
    const auto batch = scratch.write("second/conda.bat");
    const Variables variables{{"PATH", scratch.path("first") + ";;\"" + scratch.path("second") + "\""},
                              {"PATHEXT", ".EXE;.BAT"}};

    EXPECT_EQ(find_program("conda", variables), batch);
    EXPECT_EQ(find_program("conda.bat", variables), batch);
    EXPECT_EQ(find_program(scratch.path("second/conda"), variables), batch);
    EXPECT_EQ(run_captured({.command = {"absent"}, .variables = variables}).error().key, "base.program-missing");
}

}  // namespace
}  // namespace cudafit
