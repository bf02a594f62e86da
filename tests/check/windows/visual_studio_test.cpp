#include "support/snapshots.hpp"

namespace cudafit::test {
namespace {

std::string visual_studio(const std::string& name, const std::string& toolset, const std::string& integrated_cuda) {
    return R"("windows": {"visual_studios": [{"name": ")" + name + R"(", "toolsets": [{"compiler": "cl.exe", )" +
           toolset + R"(}], "integrated_cuda": [)" + integrated_cuda + "]}]}";
}

std::string cl(std::string_view version) { return compiler("msvc", version, R"("path": "cl.exe")"); }
std::string installed_toolkit(std::string_view version) { return toolkit(version, "PATH", R"("origin": "installer")"); }

TEST(VisualStudioRules, MicrosoftsLibraryRefusesOldToolkits) {
    const std::string studio = visual_studio("VS 2026", R"("version": "14.50", "min_cuda": "13.3")", R"("13.3")");
    EXPECT_TRUE(raises({windows_pc(), studio, cl("19.50"), installed_toolkit("13.2")},
                       "warning[host-compiler-unsupported] compiler", {"STL1002", "13.3 or newer"}));
    EXPECT_TRUE(raises({windows_pc(), studio, cl("19.50"), installed_toolkit("13.2"), building},
                       "error[host-compiler-unsupported] compiler"));
    EXPECT_TRUE(raises_nothing({windows_pc(), studio, cl("19.50"), installed_toolkit("13.3")}));
    // The compiler in use is of another toolset.
    EXPECT_TRUE(raises_nothing(
        {windows_pc(), studio, compiler("msvc", "19.44", R"("path": "old-cl.exe")"), installed_toolkit("13.2")}));
}

TEST(VisualStudioRules, ARefusalFromBothSidesIsToldOnce) {
    EXPECT_TRUE(raises({windows_pc(), visual_studio("VS 2022", R"("version": "14.40", "min_cuda": "12.4")", ""),
                        cl("19.40"), installed_toolkit("12.3")},
                       "warning[host-compiler-unsupported] compiler", {"19.39"}));
}

TEST(VisualStudioRules, MsbuildNeedsTheFilesOfThisToolkit) {
    const std::string for_12_1 = visual_studio("VS 2022", R"("version": "14.39")", R"("12.1")");
    EXPECT_TRUE(raises({windows_pc(), for_12_1, cl("19.39"), installed_toolkit("12.5.1")},
                       "warning[vs-integration-missing] VS 2022", {"CUDA 12.5.props"}));
    EXPECT_TRUE(raises({windows_pc(), for_12_1, cl("19.39"), installed_toolkit("12.5.1"), building},
                       "error[vs-integration-missing] VS 2022"));
    EXPECT_TRUE(raises_nothing({windows_pc(), for_12_1, cl("19.39"), installed_toolkit("12.1.1")}));
    EXPECT_TRUE(raises_nothing({windows_pc(), for_12_1, cl("19.39"), toolkit("12.5", "PATH", R"("origin": "conda")")}));
}

TEST(VisualStudioRules, AnInstanceThatCmakeWouldNotTakeGetsANote) {
    EXPECT_TRUE(raises({windows_pc(), visual_studio("VS 2022", R"("version": "14.39")", R"("12.5")"),
                        visual_studio("VS 2019", R"("version": "14.29")", ""), cl("19.39"), installed_toolkit("12.5")},
                       "note[vs-integration-missing] VS 2019"));
}

}  // namespace
}  // namespace cudafit::test
