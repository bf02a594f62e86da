#include "support/snapshots.hpp"

namespace cudafit::test {
namespace {

constexpr std::string_view refused_compiler = "warning[host-compiler-unsupported] compiler";

TEST(HostCompilerRules, AMissingCompilerMattersOnlyWhenCompiling) {
    EXPECT_TRUE(raises({pc(), toolkit("12.4")}, "note[host-compiler-missing] compiler", {"g++"}));
    EXPECT_TRUE(raises({pc(), toolkit("12.4"), building}, "error[host-compiler-missing] compiler"));
    EXPECT_TRUE(raises({windows_pc(), toolkit("12.4")}, "note[host-compiler-missing] compiler", {"cl.exe"}));
    EXPECT_TRUE(raises_nothing({pc(), toolkit("12.4", "CUDA_HOME", R"("nvcc": "")")}));
    EXPECT_TRUE(raises_nothing({toolkit("12.4"), building}));
}

TEST(HostCompilerRules, EachToolkitHasANewestGccAndClang) {
    EXPECT_TRUE(raises({toolkit("12.3"), compiler("gcc", "13.1.0")}, refused_compiler,
                       {"CUDA 12.3", "gcc 13.1.0", "gcc 12 or older"}));
    EXPECT_TRUE(
        raises({toolkit("12.3"), compiler("gcc", "13.1.0"), building}, "error[host-compiler-unsupported] compiler"));
    EXPECT_TRUE(raises_nothing({toolkit("12.3"), compiler("gcc", "12.4.0")}));
    EXPECT_TRUE(raises_nothing({toolkit("12.4"), compiler("gcc", "13.1.0")}));
    EXPECT_TRUE(raises({toolkit("12.4"), compiler("clang", "18.1.3")}, refused_compiler, {"clang 17 or older"}));
    EXPECT_TRUE(raises_nothing({toolkit("12.4"), compiler("clang", "17.0.6")}));
}

TEST(HostCompilerRules, MsvcHasARange) {
    EXPECT_TRUE(raises({toolkit("12.3"), compiler("msvc", "19.40")}, refused_compiler, {"MSVC 19.10 to 19.39"}));
    EXPECT_TRUE(raises({toolkit("13.0"), compiler("msvc", "19.16")}, refused_compiler, {"MSVC 19.20 to"}));
    EXPECT_TRUE(raises_nothing({toolkit("12.3"), compiler("msvc", "19.39")}));
    EXPECT_TRUE(raises_nothing({toolkit("12.4"), compiler("msvc", "19.40")}));
}

TEST(HostCompilerRules, TheToolkitsOwnHeaderOutranksTheTable) {
    EXPECT_TRUE(raises({toolkit("11.4", "PATH", R"("limits": {"max_gcc": "10", "source": "host_config.h"})"),
                        compiler("gcc", "11.2.0")},
                       refused_compiler, {"gcc 10 or older", "host_config.h"}));
    EXPECT_TRUE(raises_nothing({toolkit("12.3", "PATH", R"("limits": {"max_gcc": "13"})"), compiler("gcc", "13.1.0")}));
}

TEST(HostCompilerRules, AToolkitsOwnCompilerComesBeforeTheDefault) {
    EXPECT_TRUE(raises_nothing({toolkit("12.0", "PATH", R"("own_compiler": {"family": "gcc", "version": "12.3.0"})"),
                                compiler("gcc", "13.2.0")}));
    EXPECT_TRUE(raises({toolkit("12.0", "PATH", R"("own_compiler": {"family": "gcc", "version": "14.1.0"})"),
                        compiler("gcc", "11.4.0")},
                       refused_compiler, {"gcc 14.1.0"}));
}

TEST(HostCompilerRules, TheUserMaySwitchTheTestOff) {
    for (const char* name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}) {
        EXPECT_TRUE(raises_nothing(
            {toolkit("12.3"), compiler("gcc", "13.1.0"), variable(name, "-allow-unsupported-compiler")}));
        EXPECT_TRUE(raises({toolkit("12.3"), compiler("gcc", "13.1.0"), variable(name, "-O2")}, refused_compiler));
    }
}

TEST(HostCompilerRules, UnknownVersionsAreNotJudged) {
    EXPECT_TRUE(raises_nothing({toolkit("12.3"), compiler("gcc", "13.1.0", R"("version": null)")}));
    EXPECT_TRUE(raises_nothing({toolkit("99.0"), compiler("gcc", "99.1.0")}));
}

}  // namespace
}  // namespace cudafit::test
