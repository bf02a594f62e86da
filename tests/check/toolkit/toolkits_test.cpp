#include "support/snapshots.hpp"

namespace cudafit::test {
namespace {

// With a compiler that every toolkit below accepts, and an unknown driver.
std::string workstation(std::string_view capability = "8.6") {
    return std::string(probed_linux) + "," + working_gpu(capability) + "," + compiler("gcc", "7.5.0");
}

std::string torch_for(std::string_view cuda) { return environment({gpu_package("torch", "2.5.1", cuda)}); }

TEST(ToolkitRules, OnlySomeoneWhoCompilesNeedsAToolkit) {
    EXPECT_TRUE(raises({workstation(), building}, "error[toolkit-missing] toolkit", {"nvcc"}));
    EXPECT_TRUE(raises({workstation(), building, toolkit("12.4", "CUDA_HOME", R"("nvcc": "")")},
                       "error[toolkit-missing] toolkit"));
    EXPECT_TRUE(raises_nothing({workstation()}));
    EXPECT_TRUE(raises_nothing({workstation(), building, toolkit("12.4")}));
    // A log that names no toolkit does not show that there is none.
    EXPECT_TRUE(raises_nothing({building}));
}

TEST(ToolkitRules, AHomeVariableMustNameAToolkit) {
    for (const std::string name : {"CUDA_HOME", "CUDA_PATH"}) {
        const std::string gone = variable(name, "/opt/gone");
        EXPECT_TRUE(raises({workstation(), toolkit("12.4"), gone}, "warning[toolkit-missing] " + name, {"/opt/gone"}));
        EXPECT_TRUE(raises({workstation(), toolkit("12.4"), gone, building}, "error[toolkit-missing] " + name));
        EXPECT_TRUE(raises_nothing({workstation(), toolkit("12.4", "PATH " + name), variable(name, "/opt/cuda-12.4")}));
        EXPECT_TRUE(raises_nothing({workstation(), variable(name, "")}));
        EXPECT_TRUE(raises_nothing({gone}));
    }
}

TEST(ToolkitRules, SelectorsThatDisagreeAreNeverAnError) {
    EXPECT_TRUE(raises({workstation(), building, toolkit("12.4"), toolkit("11.8", "CUDA_HOME")},
                       "warning[toolkit-selection-conflict] CUDA_HOME", {"PATH selects CUDA 12.4", "selects 11.8"}));
    EXPECT_TRUE(raises({workstation(), toolkit("12.4"), toolkit("11.8", "symlink")},
                       "note[toolkit-selection-conflict] toolkit", {"/usr/local/cuda is CUDA 11.8"}));
    EXPECT_TRUE(raises_nothing({workstation(), toolkit("12.4.1"), toolkit("12.4.0", "CUDA_HOME symlink")}));
}

TEST(ToolkitRules, AnInstalledNvccShouldBeOnPath) {
    EXPECT_TRUE(raises({workstation(), toolkit("12.4", "symlink")}, "note[toolkit-not-on-path] toolkit",
                       {"/opt/cuda-12.4/bin"}));
    EXPECT_TRUE(raises_nothing({workstation(), toolkit("12.4", "", R"("origin": "pip")")}));
    EXPECT_TRUE(raises_nothing({workstation(), toolkit("12.4", "", R"("origin": "conda")")}));
    EXPECT_TRUE(raises_nothing({toolkit("12.4", "")}));
}

TEST(ToolkitRules, OnlyTheSelectedToolkitIsJudged) {
    EXPECT_TRUE(raises_nothing({workstation("6.1"), toolkit("13.0", ""), toolkit("12.9")}));
    EXPECT_TRUE(raises_nothing({workstation("6.1"), toolkit("13.0", "PATH", R"("version": null)")}));
}

TEST(ToolkitRules, ToolkitsDropOldGpus) {
    EXPECT_TRUE(raises({workstation("6.1"), toolkit("13.0")}, "error[toolkit-too-new-for-gpu] toolkit",
                       {"CUDA 13.0", "Card61", "12.9 or older"}));
    EXPECT_TRUE(raises_nothing({workstation("6.1"), toolkit("12.9.1")}));
    EXPECT_TRUE(raises_nothing({workstation("7.5"), toolkit("13.0")}));
    EXPECT_TRUE(raises({workstation("3.5"), toolkit("12.0")}, "error[toolkit-too-new-for-gpu] toolkit", {"11.8"}));
    EXPECT_TRUE(raises_nothing({workstation("3.5"), toolkit("11.8")}));
}

TEST(ToolkitRules, AFaultIsAnErrorOnlyForSomeoneWhoDependsOnTheToolkit) {
    constexpr std::string_view warning = "warning[toolkit-too-new-for-gpu] toolkit";
    const std::string wheels = environment({gpu_package("cupy-cuda12x", "13.3.0", "12.0")}, R"("kind": "system")");
    EXPECT_TRUE(raises({workstation("6.1"), toolkit("13.0"), wheels}, warning, {"wheels", "not affected"}));
    EXPECT_TRUE(raises({workstation("6.1"), toolkit("13.0"), environment({})}, warning));
    EXPECT_TRUE(raises({workstation("6.1"), toolkit("13.0"), working_gpu("8.6")}, warning));
    EXPECT_TRUE(raises({gpu("6.1"), toolkit("13.0")}, warning));
    EXPECT_TRUE(raises({workstation("6.1"), toolkit("13.0", "CUDA_HOME")},
                       "warning[toolkit-too-new-for-gpu] toolkit, note[toolkit-not-on-path] toolkit"));
    EXPECT_TRUE(
        raises({workstation("6.1"), toolkit("13.0"), wheels, building}, "error[toolkit-too-new-for-gpu] toolkit"));
    EXPECT_TRUE(raises({workstation("6.1"), toolkit("13.0"), environment({}, R"("kind": "system")")},
                       "error[toolkit-too-new-for-gpu] toolkit"));
}

TEST(ToolkitRules, AToolkitFromBeforeTheGpuLeavesOnlyPtx) {
    EXPECT_TRUE(raises({workstation("9.0"), toolkit("11.7")}, "warning[toolkit-too-old-for-gpu] toolkit",
                       {"CUDA 11.7", "11.8 or newer", "PTX"}));
    EXPECT_TRUE(raises({workstation("9.0"), toolkit("11.7"), building}, "error[toolkit-too-old-for-gpu] toolkit"));
    EXPECT_TRUE(raises_nothing({workstation("9.0"), toolkit("11.8"), building}));
}

TEST(ToolkitRules, AToolkitThatKnowsTheGpusFamilyOnlyWarns) {
    EXPECT_TRUE(raises({workstation("8.9"), toolkit("11.5"), building}, "warning[toolkit-too-old-for-gpu] toolkit",
                       {"CUDA 11.5", "11.8"}));
    EXPECT_TRUE(raises_nothing({workstation("8.9"), toolkit("11.8"), building}));
}

TEST(ToolkitRules, LikeGpusShareAFindingAndHiddenOnesGetNone) {
    EXPECT_TRUE(
        raises({workstation("6.1"), working_gpu("6.1"), toolkit("13.0")}, "error[toolkit-too-new-for-gpu] toolkit"));
    EXPECT_TRUE(raises_nothing({workstation(), working_gpu("6.1", R"("visible": false)"), toolkit("13.0")}));
}

TEST(ToolkitRules, AJetsonEndsWithItsLastJetPack) {
    EXPECT_TRUE(
        raises({workstation("5.3"), toolkit("11.0")}, "error[toolkit-too-new-for-gpu] toolkit", {"JetPack", "10.2"}));
    EXPECT_TRUE(raises_nothing({workstation("5.3"), toolkit("10.2")}));
}

TEST(ToolkitRules, ADriverOfAnOlderMajorRunsNothingThatIsBuilt) {
    const std::string driver = working_driver("575.51.03", "12.9");
    EXPECT_TRUE(raises({workstation(), driver, toolkit("13.0")}, "error[driver-too-old] toolkit",
                       {"CUDA 13.0", "575.51.03", "580.65.06 or newer"}));
    EXPECT_TRUE(raises({workstation(), driver, toolkit("13.0"), environment({})}, "warning[driver-too-old] toolkit"));
    EXPECT_TRUE(raises_nothing({workstation(), driver, toolkit("12.9")}));
}

TEST(ToolkitRules, BeforeCuda11TheDriverHadToBeAsNewAsTheToolkit) {
    EXPECT_TRUE(raises({workstation("7.5"), working_driver("418.39", "10.1"), toolkit("10.2")},
                       "error[driver-too-old] toolkit", {"440.33"}));
    EXPECT_TRUE(raises_nothing({workstation("7.5"), working_driver("440.33", "10.2"), toolkit("10.2")}));
}

TEST(ToolkitRules, NumbersThatDifferFromNvidiaSmisAreExplained) {
    const std::string driver = working_driver("550.54.14", "12.4");
    EXPECT_TRUE(raises({workstation(), driver, toolkit("12.5")}, "note[minor-version-compatibility] toolkit",
                       {"12.5", "12.4", "PTX"}));
    EXPECT_TRUE(raises({workstation(), driver, toolkit("12.3")}, "note[versions-differ-harmlessly] toolkit",
                       {"nvidia-smi says 12.4", "nvcc says 12.3"}));
    EXPECT_TRUE(raises_nothing({workstation(), driver, toolkit("12.4.1")}));
    EXPECT_TRUE(raises_nothing({workstation(), driver, R"("driver": {"assumed": true})", toolkit("12.3")}));
}

TEST(ToolkitRules, TheCudaThatTheDriverReportsCountsAndNotItsNumber) {
    EXPECT_TRUE(raises_nothing({workstation(), working_driver("525.60.11", "12.0"), toolkit("12.0")}));
    EXPECT_TRUE(raises({workstation(), working_driver("525.60.11", "12.0"), toolkit("12.1")},
                       "note[minor-version-compatibility] toolkit"));
    EXPECT_TRUE(raises_nothing({workstation("7.0"), working_driver("470.256.02", "12.4"), toolkit("12.4")}));
}

TEST(ToolkitRules, AnOldGlibcIsAWarningSinceNvccMayStillStart) {
    EXPECT_TRUE(raises({workstation(), glibc("2.17"), toolkit("12.8"), building}, "warning[glibc-too-old] toolkit",
                       {"2.28", "2.17"}));
    EXPECT_TRUE(raises_nothing({workstation(), glibc("2.28"), toolkit("12.8")}));
    EXPECT_TRUE(raises_nothing({workstation(), glibc("2.17"), toolkit("12.6")}));
}

TEST(ToolkitRules, OldWindowsEndsAtCuda10) {
    EXPECT_TRUE(raises_nothing({windows_version("7"), toolkit("10.2")}));
    EXPECT_TRUE(raises({windows_version("7"), toolkit("11.1")}, "warning[toolkit-too-new-for-system] CUDA 11.1",
                       {"Windows 7", "10.2 or older"}));
    EXPECT_TRUE(raises({windows_version("8.1"), toolkit("11.2")}, "error[toolkit-too-new-for-system] CUDA 11.2"));
    EXPECT_TRUE(raises_nothing({windows_version("10"), toolkit("13.0")}));
}

TEST(ToolkitRules, TorchBuildsExtensionsOnlyWithItsOwnMajor) {
    EXPECT_TRUE(raises({workstation(), toolkit("11.8"), torch_for("12.1"), building},
                       "error[toolkit-framework-mismatch] toolkit", {"CUDA 12.1", "CUDA 11.8"}));
    EXPECT_TRUE(
        raises({workstation(), toolkit("11.8"), torch_for("12.1")}, "note[toolkit-framework-mismatch] toolkit"));
    EXPECT_TRUE(raises_nothing({workstation(), toolkit("12.6"), torch_for("12.1"), building}));
    EXPECT_TRUE(raises_nothing({workstation(), toolkit("11.8"), environment({package("torch", "2.5.1")}), building}));
}

TEST(ToolkitRules, TorchTakesCudaHomeBeforePath) {
    EXPECT_TRUE(raises({workstation(), toolkit("12.1"), toolkit("11.8", "CUDA_HOME"), torch_for("12.1"), building},
                       "error[toolkit-framework-mismatch] toolkit, warning[toolkit-selection-conflict] CUDA_HOME"));
    EXPECT_TRUE(raises({workstation(), toolkit("11.8"), toolkit("12.1", "CUDA_HOME"), torch_for("12.1"), building},
                       "warning[toolkit-selection-conflict] CUDA_HOME"));
}

}  // namespace
}  // namespace cudafit::test
