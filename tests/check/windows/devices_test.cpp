#include "support/snapshots.hpp"

namespace cudafit::test {
namespace {

constexpr std::string_view disabled_device =
    R"("windows": {"devices": [{"name": "GeForce", "driver": "555.99", "problem": 22}]})";

TEST(WindowsDeviceRules, UnknownFactsRaiseNothing) { EXPECT_TRUE(raises_nothing({windows_pc()})); }

TEST(WindowsDeviceRules, OnlyAProbedWindowsIsJudged) {
    EXPECT_TRUE(raises_nothing({pc(), disabled_device}));
    EXPECT_TRUE(raises_nothing({windows_version("10"), disabled_device}));
}

TEST(WindowsDeviceRules, AStoppedDeviceIsTheCauseOfTheDriversFailure) {
    EXPECT_TRUE(raises({probed_windows, gpu("8.6"), failing_driver(100), disabled_device},
                       "error[gpu-device-stopped] GeForce {error[driver-failed] driver}", {"code 22", "555.99"}));
    EXPECT_TRUE(raises({windows_pc(), working_driver("555.99", "12.5"), disabled_device},
                       "warning[gpu-device-stopped] GeForce"));
    EXPECT_TRUE(raises_nothing({windows_pc(), R"("windows": {"devices": [{"name": "Card86", "driver": "555.99"}]})"}));
}

TEST(WindowsDeviceRules, WithoutNvidiasDriverTheCodeSaysNothing) {
    EXPECT_TRUE(raises({probed_windows, gpu("8.6"), R"("driver": {"state": "absent"})",
                        R"("windows": {"devices": [{"name": "Card86", "problem": 28}]})"},
                       "error[driver-missing] driver"));
}

TEST(WindowsDeviceRules, NvidiaSmiOffPathIsANote) {
    constexpr std::string_view smi = R"("windows": {"nvidia_smi": "C:\\NVSMI\\nvidia-smi.exe"})";
    EXPECT_TRUE(raises({windows_pc(), smi, variable("PATH", R"(C:\Windows)")},
                       "note[nvidia-smi-not-on-path] nvidia-smi", {R"(C:\NVSMI)"}));
    EXPECT_TRUE(raises_nothing({windows_pc(), smi, variable("PATH", R"(C:\Windows;c:\nvsmi\)")}));
}

TEST(WindowsDeviceRules, TheLastVersionsAreTheLowerOfTheSystemsAndTheGpus) {
    constexpr std::string_view note = "note[last-supported-versions] driver";
    EXPECT_TRUE(raises({probed_windows, working_gpu("6.1")}, note, {"Card61", "branch 580", "CUDA 12.9"}));
    EXPECT_TRUE(raises({probed_windows, working_gpu("6.1"), windows_version("7")}, note,
                       {"Windows 7", "branch 470", "CUDA 10.2"}));
    EXPECT_TRUE(raises({probed_windows, working_gpu("2.1"), windows_version("7")}, note, {"branch 390", "CUDA 8.0"}));
    EXPECT_TRUE(raises_nothing({probed_windows, working_gpu("7.5")}));
}

TEST(WindowsDeviceRules, EnablingADeviceDoesNotMakeItsDriverNewer) {
    EXPECT_TRUE(raises({probed_windows, gpu("12.0"), driver_numbered("555.99"), disabled_device},
                       "error[gpu-device-stopped] GeForce, error[driver-too-old] Card120"));
}

}  // namespace
}  // namespace cudafit::test
