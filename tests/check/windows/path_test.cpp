#include "core/base/strings.hpp"
#include "support/snapshots.hpp"

namespace cudafit::test {
namespace {

// In C:\vVERSION, with a compiler that it accepts.
std::string toolkit_on_c(const std::string& version, std::string_view selectors, const std::string& dlls = "bin") {
    const std::string root = R"(C:\\v)" + version;
    return toolkit(version, selectors, R"("root": ")" + root + R"(", "nvcc": ")" + root + R"(\\bin\\nvcc.exe")") + "," +
           compiler("msvc", "19.29") + R"(, "windows": {"toolkit_folders": [{"root": ")" + root + R"(", "dlls": ")" +
           root + R"(\\)" + dlls + "\"}]}";
}

std::string in_registry(const std::string& name, std::string_view value) {
    return R"("windows": {"registry_variables": {")" + name + R"(": ")" + replace_all(value, R"(\)", R"(\\)") + "\"}}";
}

TEST(WindowsPathRules, ATerminalMayLackTheRegistrysVariables) {
    const std::string saved = in_registry("CUDNN_PATH", R"(C:\cudnn)");
    EXPECT_TRUE(raises({windows_pc(), saved}, "warning[terminal-outdated] variables", {"CUDNN_PATH", "unset here"}));
    EXPECT_TRUE(raises({windows_pc(), saved, variable("CUDNN_PATH", R"(D:\cudnn)")},
                       "note[terminal-outdated] variables", {R"(C:\cudnn)", R"(D:\cudnn)"}));
    EXPECT_TRUE(raises_nothing({windows_pc(), saved, variable("CUDNN_PATH", R"(c:\CUDNN\)")}));
    EXPECT_TRUE(raises_nothing({windows_pc(), in_registry("JAVA_HOME", R"(C:\java)")}));
}

TEST(WindowsPathRules, ATerminalMayLackTheToolkitUnlessItWasSwitched) {
    const std::string saved = in_registry("PATH", R"(C:\v12.5\bin)");
    EXPECT_TRUE(raises({windows_pc(), toolkit_on_c("12.5", ""), saved},
                       "warning[terminal-outdated] variables, note[toolkit-not-on-path] toolkit",
                       {R"(C:\v12.5\bin is on Path in the registry)"}));
    EXPECT_TRUE(raises_nothing({windows_pc(), toolkit_on_c("12.5", ""), toolkit_on_c("12.1", "PATH"), saved,
                                variable("PATH", R"(C:\v12.1\bin)")}));
}

TEST(WindowsPathRules, Cuda13KeepsItsDllsInAFolderOfTheirOwn) {
    const std::string cuda_13 = toolkit_on_c("13.0", "PATH", R"(bin\\x64)");
    EXPECT_TRUE(raises({windows_pc(), cuda_13, variable("PATH", R"(C:\v13.0\bin)")},
                       "warning[toolkit-dlls-not-on-path] PATH", {"CUDA 13.0", R"(C:\v13.0\bin\x64)"}));
    EXPECT_TRUE(raises_nothing({windows_pc(), cuda_13, variable("PATH", R"(C:\v13.0\bin;C:\v13.0\bin\x64)")}));
}

TEST(WindowsPathRules, OlderDllsOfTheSameMajorMustNotComeFirst) {
    const std::string selected = toolkit_on_c("12.5", "PATH");
    EXPECT_TRUE(
        raises({windows_pc(), selected, toolkit_on_c("12.1", ""), variable("PATH", R"(c:\V12.1\bin\;C:\v12.5\bin)")},
               "warning[toolkit-path-order] PATH", {"CUDA 12.5", "CUDA 12.1"}));
    EXPECT_TRUE(raises_nothing(
        {windows_pc(), selected, toolkit_on_c("12.1", ""), variable("PATH", R"(C:\v12.5\bin;C:\v12.1\bin)")}));
    EXPECT_TRUE(raises_nothing(
        {windows_pc(), selected, toolkit_on_c("12.6", ""), variable("PATH", R"(C:\v12.6\bin;C:\v12.5\bin)")}));
    EXPECT_TRUE(raises_nothing(
        {windows_pc(), selected, toolkit_on_c("11.8", ""), variable("PATH", R"(C:\v11.8\bin;C:\v12.5\bin)")}));
}

TEST(WindowsPathRules, CudaPathMayNameAToolkitThatStandsLater) {
    EXPECT_TRUE(raises({windows_pc(), toolkit_on_c("11.8", "PATH"), toolkit_on_c("12.5", "CUDA_PATH"),
                        variable("PATH", R"(C:\v11.8\bin;C:\v12.5\bin)")},
                       "warning[toolkit-selection-conflict] CUDA_PATH", {"11.8", "12.5"}));
}

TEST(WindowsPathRules, CondasDllsStandFirstOnPurpose) {
    EXPECT_TRUE(raises_nothing({windows_pc(), toolkit_on_c("12.5", "PATH"),
                                toolkit("12.1", "", R"("root": "C:\\env", "origin": "conda")"),
                                R"("windows": {"toolkit_folders": [{"root": "C:\\env", "dlls": "C:\\env\\bin"}]})",
                                variable("PATH", R"(C:\env\bin;C:\v12.5\bin)")}));
}

}  // namespace
}  // namespace cudafit::test
