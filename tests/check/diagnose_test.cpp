#include "core/check/diagnose.hpp"

#include "support/snapshots.hpp"

namespace cudafit::test {
namespace {

Health verdict_on(Texts facts) { return check::diagnose(snapshot_of(facts)).verdict(); }

TEST(Diagnose, EverythingFitsOnlyIfGpuAndDriverAreKnown) {
    EXPECT_EQ(verdict_on({pc()}), Health::ok);
    EXPECT_EQ(verdict_on({gpu("8.6")}), Health::unknown);
    EXPECT_EQ(verdict_on({working_driver("550.54.14", "12.4")}), Health::unknown);
    EXPECT_EQ(verdict_on({probed_linux}), Health::unknown);
    EXPECT_EQ(verdict_on({failing_driver(34)}), Health::broken);
}

TEST(Diagnose, AGpuThatCouldNotBeTriedLeavesTheVerdictOpen) {
    EXPECT_EQ(verdict_on({working_driver("550.54.14", "12.4"),
                          working_gpu("8.6", R"("test_kernel": {"end": "failed", "error": 46})")}),
              Health::unknown);
}

TEST(Diagnose, UnreadablePackagesLeaveTheVerdictOpen) {
    const std::string locked = environment({}, R"("packages_complete": false, "site_folders": ["/env/site-packages"])");
    EXPECT_TRUE(raises({pc(), locked}, "warning[input-unreadable] python", {"/env/site-packages"}));
    EXPECT_EQ(verdict_on({pc(), locked}), Health::unknown);
    EXPECT_TRUE(raises_nothing({pc(), environment({}, R"("site_folders": ["/env/site-packages"])")}));
    // A log never lists every package.
    EXPECT_TRUE(raises_nothing({environment({}, R"("packages_complete": false)")}));
}

TEST(Diagnose, TheWorstComesFirstAndAmongEqualsTheLowestLayer) {
    EXPECT_TRUE(raises(
        {pc("8.6", "520.61.05", "11.8"), variable("CUDA_LAUNCH_BLOCKING", "1"), variable("TORCH_CUDA_ARCH_LIST", "7.5"),
         environment({package("onnxruntime-gpu", "1.20.1", R"("gpu_build": false)"),
                      gpu_package("cupy-cuda12x", "13.3.0", "12.0")})},
        "error[driver-too-old] cupy-cuda12x, error[cpu-only-build] onnxruntime-gpu, "
        "warning[arch-list-mismatch] TORCH_CUDA_ARCH_LIST, note[launch-blocking] CUDA_LAUNCH_BLOCKING"));
}

TEST(Diagnose, EachEnvironmentIsJudgedOnItsOwn) {
    const std::string old_torch = environment({package("torch", "2.2.2")}, R"("prefix": "/other", "active": false)");
    EXPECT_TRUE(
        raises_nothing({environment({package("numpy", "2.0.0"), package("torchvision", "0.20.1")}), old_torch}));
    const Diagnosis diagnosis =
        check::diagnose(snapshot_of({gpu("3.5"), old_torch, environment({gpu_package("torch", "2.5.1", "12.4")})}));
    ASSERT_TRUE(reports(diagnosis, "error[gpu-too-old-for-build] torch"));
    EXPECT_EQ(diagnosis.findings.front().environment, "/env");
}

TEST(SmallSnapshots, ATypoInAFactIsNotPassedOver) {
    EXPECT_ANY_THROW(snapshot_of({R"("driver": {"verison": "550.54.14"})"}));
    EXPECT_ANY_THROW(snapshot_of({R"("driver": {"state": "absnet"})"}));
}

TEST(Diagnose, AFaultFollowsFromTorchsOnlyIfReplacingTorchRemovesIt) {
    const auto beside_torch = [](std::string_view name, std::string_view version) {
        return environment(
            {gpu_package("torch", "2.7.0+cu128", "12.8", "sm_75"), gpu_package(name, version, "12.8", "sm_75")});
    };
    EXPECT_TRUE(raises({gpu("6.1"), beside_torch("torchvision", "0.22.0+cu128")},
                       "error[gpu-too-old-for-build] torch {error[gpu-too-old-for-build] torchvision}"));
    EXPECT_TRUE(raises({gpu("6.1"), beside_torch("torch-scatter", "2.1.2")},
                       "error[gpu-too-old-for-build] torch, error[gpu-too-old-for-build] torch-scatter"));
}

TEST(Diagnose, NoFaultFollowsFromOneInAnotherEnvironment) {
    EXPECT_TRUE(raises({gpu("6.1"), environment({gpu_package("torch", "2.7.0+cu128", "12.8", "sm_75")}),
                        environment({gpu_package("torchvision", "0.22.0+cu128", "12.8", "sm_75")},
                                    R"("prefix": "/other", "active": false)")},
                       "error[gpu-too-old-for-build] torch, error[gpu-too-old-for-build] torchvision"));
}

TEST(Diagnose, WhatAPackageForAnotherPythonOrTorchFailsToLoadFollowsFromThat) {
    const std::string files = binaries({binary("/env/_C.so", R"("use": "extension", "missing_symbols": ["_ZN3c10"])")});
    EXPECT_TRUE(raises({environment({package("torch", "2.4.0"), package("torchvision", "0.20.1", files)})},
                       "error[companion-version-mismatch] torchvision {error[extension-abi-mismatch] torchvision}"));
    EXPECT_TRUE(
        raises({environment({package("pointops", "1.0", R"("wheel_tags": ["cp310-cp310-linux_x86_64"], )" + files)})},
               "error[wheel-platform-mismatch] pointops {error[extension-abi-mismatch] pointops}"));
}

}  // namespace
}  // namespace cudafit::test
