#include "support/snapshots.hpp"

namespace cudafit::test {
namespace {

std::string declared_torch(std::string_view version, std::string_view cuda, std::string_view targets) {
    return environment({gpu_package("torch", version, cuda, targets)});
}

std::string torch_cu128() { return declared_torch("2.7.0+cu128", "12.8", "sm_75 sm_80 sm_86 sm_90 sm_100 sm_120"); }
std::string torch_cu121() { return declared_torch("2.3.1+cu121", "12.1", "sm_50 sm_60 sm_70 sm_75 sm_80 sm_86 sm_90"); }

std::string code_file(const std::string& name, const std::string& role, const std::string& code) {
    return binary("/env/lib/" + name, R"("role": ")" + role + "\", " + code);
}

std::string package_with(std::string_view name, Texts files) {
    return environment({gpu_package(name, "2.5.1", "12.4", "", binaries(files))});
}

TEST(GpuCodeRules, MachineCodeServesLaterGpusOfItsMajor) {
    for (const char* capability : {"5.0", "6.1", "8.9", "9.0"})
        EXPECT_TRUE(raises_nothing({gpu(capability), torch_cu121()})) << capability;
    EXPECT_TRUE(raises({gpu("12.0"), torch_cu121()}, "error[gpu-too-new-for-build] torch",
                       {"Card120", "capability 12.0", "9.0", "is_available()"}));
    EXPECT_TRUE(raises({gpu("7.0"), torch_cu128()}, "error[gpu-too-old-for-build] torch", {"capability 7.0", "7.5"}));
    EXPECT_TRUE(raises_nothing({gpu("7.5"), torch_cu128()}));
}

TEST(GpuCodeRules, AGpuWhoseNumberIsBelowTheCodesIsTooOld) {
    EXPECT_TRUE(raises({gpu("10.0"), environment({gpu_package("pointops", "1.0", "12.8", "sm_120")})},
                       "error[gpu-too-old-for-build] pointops", {"no code for Card100"}));
}

TEST(GpuCodeRules, UnknownFactsAreNotJudged) {
    EXPECT_TRUE(raises_nothing({gpu("3.5", R"("capability": null)"), torch_cu128()}));
    EXPECT_TRUE(raises_nothing({pc("3.5", "470.256.02", "11.4"), environment({package("torch", "2.7.0")})}));
}

TEST(GpuCodeRules, WithoutTargetsItsCudaCanRuleAGpuOut) {
    EXPECT_TRUE(raises({gpu("6.1"), environment({gpu_package("cupy-cuda13x", "13.6.0", "13.0")})},
                       "error[gpu-too-old-for-build] cupy-cuda13x", {"up to 12.9", "CUDA 13.0"}));
    EXPECT_TRUE(raises_nothing({gpu("6.1"), environment({gpu_package("cupy-cuda12x", "13.6.0", "12.9")})}));
    // What is left over of NVIDIA's own wheels harms nobody.
    EXPECT_TRUE(raises_nothing({pc("6.1"), environment({gpu_package("nvidia-cublas", "13.0.0", "13.0")})}));
}

TEST(GpuCodeRules, PtxCarriesAFrameworkOnlyToGpusThatItsLibrariesKnow) {
    constexpr std::string_view targets = "sm_37 sm_50 sm_60 sm_70 sm_75 compute_37";
    EXPECT_TRUE(raises({pc(), declared_torch("1.5.1+cu102", "10.2", targets)}, "error[gpu-too-new-for-build] torch",
                       {"cuBLAS and cuDNN of CUDA 10.2"}));
    EXPECT_TRUE(raises_nothing({pc("7.5"), declared_torch("1.5.1+cu102", "10.2", targets)}));
    EXPECT_TRUE(raises({pc(), environment({gpu_package("pointops", "1.0", "10.2", targets)})},
                       "note[compiled-at-load] pointops", {"Card86", "minutes"}));
}

TEST(GpuCodeRules, PtxNeedsADriverAsNewAsItsToolkit) {
    const std::string tensorflow = environment({gpu_package("tensorflow", "2.15.1", "12.2", "sm_75 sm_80 compute_80")});
    EXPECT_TRUE(raises({pc("9.0", "530.30.02", "12.1"), tensorflow}, "error[ptx-too-new-for-driver] tensorflow",
                       {"530.30.02", "535.54.03 or newer", "PTX 8.2"}));
    EXPECT_TRUE(raises({pc("9.0", "535.54.03", "12.2"), tensorflow}, "note[compiled-at-load] tensorflow"));
    EXPECT_TRUE(raises_nothing({pc("8.0", "530.30.02", "12.1"), tensorflow}));
    // A driver that cannot start the runtime is the whole cause.
    EXPECT_TRUE(raises({pc("9.0", "520.61.05", "11.8"), tensorflow}, "error[driver-too-old] tensorflow"));
}

TEST(GpuCodeRules, AnyDriverOfItsMajorRunsMachineCode) {
    EXPECT_TRUE(raises({pc("8.6", "520.61.05", "11.8"), torch_cu121()}, "error[driver-too-old] torch",
                       {"520.61.05", "525.60.13 or newer"}));
    EXPECT_TRUE(raises_nothing({pc("8.6", "525.60.13", "12.0"), torch_cu128()}));
    EXPECT_TRUE(raises_nothing({pc("8.6", "525.60.11", "12.0"), torch_cu121()}));
    EXPECT_TRUE(raises_nothing({pc("8.6", "580.65.06", "13.0"), torch_cu121()}));
}

TEST(GpuCodeRules, WindowsAndWslHaveTheirOwnDriverNumbers) {
    for (const char* system : {R"("system": {"os": "windows"})", R"("system": {"os": "wsl2"})"}) {
        EXPECT_TRUE(raises({pc("8.6", "522.06", "11.8"), system, torch_cu121()}, "error[driver-too-old] torch",
                           {"527.41 or newer"}));
    }
}

TEST(GpuCodeRules, AForwardCompatibilityPackageCounts) {
    EXPECT_TRUE(raises_nothing({pc("7.0", "470.256.02", "12.4"), torch_cu121()}));
    EXPECT_TRUE(raises({pc("7.0", "470.256.02", "11.4"), torch_cu121()}, "error[driver-too-old] torch"));
}

TEST(GpuCodeRules, NoNewerDriverIsAskedForAGpuThatTheBuildHasDropped) {
    EXPECT_TRUE(raises({pc("3.5", "470.256.02", "11.4"), torch_cu121()}, "error[gpu-too-old-for-build] torch"));
}

TEST(GpuCodeRules, ZstdNeedsTheDriverOfCuda12Point4) {
    const std::string packed = package_with(
        "pointops", {code_file("_C.so", "own", R"("code": {"groups": [{"targets": ["sm_86"]}], "zstd": true})")});
    EXPECT_TRUE(raises({pc("8.6", "545.23.06", "12.3"), packed}, "error[driver-too-old] pointops",
                       {"550.54.14", "compressed"}));
    EXPECT_TRUE(raises_nothing({pc("8.6", "550.54.14", "12.4"), packed}));
}

TEST(GpuCodeRules, OldWindowsDoesNotLoadLaterRuntimes) {
    EXPECT_TRUE(raises_nothing({windows_version("7"), declared_torch("1.8.1+cu102", "10.2", "")}));
    EXPECT_TRUE(raises({windows_version("7"), declared_torch("1.8.1+cu111", "11.1", "")},
                       "note[wheel-platform-mismatch] torch", {"Windows 7"}));
    EXPECT_TRUE(raises({windows_version("7"), declared_torch("1.13.1+cu117", "11.7", "")},
                       "error[wheel-platform-mismatch] torch", {"Windows 7", "10.2"}));
    EXPECT_TRUE(raises_nothing({windows_version("10"), declared_torch("1.13.1+cu117", "11.7", "")}));
}

TEST(GpuCodeRules, EveryGpuIsJudgedAndAHiddenOneGetsANote) {
    EXPECT_TRUE(raises({pc(), working_gpu("6.1"), working_gpu("6.1"), torch_cu128()},
                       "error[gpu-too-old-for-build] torch", {"Card61"}));
    EXPECT_TRUE(
        raises({pc(), working_gpu("6.1", R"("visible": false)"), torch_cu128()}, "note[gpu-too-old-for-build] torch"));
}

TEST(GpuCodeRules, TheFilesOutrankWhatIsDeclared) {
    const auto torch = [](std::string_view declared, std::string_view read) {
        return environment({gpu_package("torch", "2.5.1", "12.4", declared,
                                        binaries({code_file("libtorch_cuda.so", "main", kernels(read))}))});
    };
    EXPECT_TRUE(raises({pc(), torch("sm_86", "sm_75")}, "error[gpu-too-new-for-build] torch", {"libtorch_cuda.so"}));
    EXPECT_TRUE(raises_nothing({pc(), torch("sm_75", "sm_86")}));
}

TEST(GpuCodeRules, AFrameworkStandsOrFallsWithItsMainFileAndItsCublasAndCudnn) {
    const std::string main = code_file("libtorch_cuda.so", "main", kernels("sm_70 sm_80"));
    const auto beside_main = [&](const std::string& name, const std::string& role) {
        return package_with("torch", {main, code_file(name, role, kernels("sm_75 sm_80"))});
    };
    EXPECT_TRUE(raises({pc("7.0"), beside_main("libcudnn.so.9", "support")}, "error[gpu-too-old-for-build] torch",
                       {"libcudnn.so.9 of torch"}));
    EXPECT_TRUE(raises({pc("7.0"), beside_main("linalg.so", "own")}, "note[gpu-too-old-for-build] torch",
                       {"linalg.so of torch"}));
    EXPECT_TRUE(raises_nothing({pc("7.0"), beside_main("libcufft.so.11", "bundled")}));
    EXPECT_TRUE(raises_nothing({pc("7.5"), beside_main("libcudnn.so.9", "support")}));
}

TEST(GpuCodeRules, AMainFileIsRefusedOnceAFifthOfItsKernelsIsMissing) {
    const auto torch = [](const std::string& served) {
        return package_with("torch", {code_file("libtorch_cuda.so", "main", R"("code": {"groups": [
            {"targets": ["sm_80", "sm_90"], "containers": )" + served + R"(}, {"targets": ["sm_86", "sm_90"]}]})")});
    };
    EXPECT_TRUE(raises({pc("8.0"), torch("4")}, "error[gpu-too-old-for-build] torch", {"1 of its 5"}));
    EXPECT_TRUE(raises({pc("8.0"), torch("5")}, "warning[gpu-too-old-for-build] torch", {"1 of its 6"}));
    EXPECT_TRUE(raises_nothing({pc("8.6"), torch("4")}));
}

TEST(GpuCodeRules, AnotherPackageIsBrokenOnlyIfNoneOfItsFilesRuns) {
    const std::string ampere = code_file("sm80/ops.so", "own", kernels("sm_80"));
    EXPECT_TRUE(raises({pc("9.0"), package_with("pointops", {ampere})}, "error[gpu-too-new-for-build] pointops"));
    EXPECT_TRUE(raises({pc("9.0"), package_with("pointops", {ampere, code_file("other.so", "own", kernels("sm_90"))})},
                       "note[gpu-too-new-for-build] pointops", {"ops.so of pointops"}));
    EXPECT_TRUE(raises_nothing(
        {pc("9.0"), package_with("pointops", {ampere, code_file("sm90/ops.so", "own", kernels("sm_90"))})}));
    // torchao works without its native code.
    EXPECT_TRUE(raises({pc("9.0"), package_with("torchao", {ampere})}, "note[gpu-too-new-for-build] torchao"));
}

TEST(GpuCodeRules, NewPtxInAFileThatAFrameworkCanDoWithoutIsANote) {
    const std::string torch = package_with("torch", {code_file("libtorch_cuda.so", "main", kernels("sm_90")),
                                                     code_file("linalg.so", "own", kernels("compute_80", "8.4"))});
    EXPECT_TRUE(raises({pc("9.0", "535.54.03", "12.2"), torch}, "note[ptx-too-new-for-driver] torch", {"linalg.so"}));
    EXPECT_TRUE(raises_nothing({pc("9.0"), torch}));
}

TEST(GpuCodeRules, ALittleNewPtxInAMainFileIsAWarning) {
    const std::string torch = package_with("torch", {code_file("libtorch_cuda.so", "main", R"("code": {"groups": [
        {"targets": ["sm_90"], "containers": 9}, {"targets": ["compute_80"], "ptx_isa": "8.4"}]})")});
    EXPECT_TRUE(raises({pc("9.0", "535.54.03", "12.2"), torch}, "warning[ptx-too-new-for-driver] torch"));
    EXPECT_TRUE(raises({pc("9.0"), torch}, "note[compiled-at-load] torch"));
}

TEST(GpuCodeRules, ASmallGapWarnsInAMainFileAndIsPassedOverInCublas) {
    const std::string gap = R"("code": {"groups": [{"targets": ["sm_90"], "containers": 9}, {"targets": ["sm_80"]}]})";
    EXPECT_TRUE(raises({pc("9.0"), package_with("torch", {code_file("libtorch_cuda.so", "main", gap)})},
                       "warning[gpu-too-new-for-build] torch"));
    EXPECT_TRUE(
        raises_nothing({pc("9.0"), package_with("torch", {code_file("libtorch_cuda.so", "main", kernels("sm_90")),
                                                          code_file("libcublas.so.12", "support", gap)})}));
}

TEST(GpuCodeRules, LibrariesThatWereReadAndKnowTheGpuLetThePtxCarryIt) {
    const auto torch_with_cublas_for = [](std::string_view targets) {
        return environment({gpu_package("torch", "1.13.1+cu117", "11.7", "",
                                        binaries({code_file("libtorch_cuda.so", "main", kernels("sm_86 compute_86")),
                                                  code_file("libcublas.so.11", "support", kernels(targets))}))});
    };
    EXPECT_TRUE(raises({pc("9.0"), torch_with_cublas_for("sm_86 sm_90")}, "note[compiled-at-load] torch"));
    EXPECT_TRUE(raises({pc("9.0"), torch_with_cublas_for("sm_86 compute_86")}, "error[gpu-too-new-for-build] torch"));
}

TEST(GpuCodeRules, WhatIsKnownOfTheDriverIsTold) {
    EXPECT_TRUE(raises({R"("driver": {"cuda": "11.8"})", torch_cu121()}, "error[driver-too-old] torch", {"CUDA 11.8"}));
    EXPECT_TRUE(raises({driver_numbered("340.108"), torch_cu121()}, "error[driver-too-old] torch", {"driver 340.108"}));
    EXPECT_TRUE(raises({R"("driver": {"version": "470.256.02", "assumed": true})", torch_cu121()},
                       "error[driver-too-old] torch", {"the newest driver that this GPU"}));
}

TEST(GpuCodeRules, MinorCompatibilityCameInTheCourseOfBranch450) {
    const std::string torch = environment({gpu_package("torch", "2.0.1+cu118", "11.8", "sm_75")});
    EXPECT_TRUE(raises({pc("7.5", "450.51.06", "11.0"), torch}, "error[driver-too-old] torch", {"450.80.02"}));
    EXPECT_TRUE(raises_nothing({pc("7.5", "450.80.02", "11.0"), torch}));
}

TEST(GpuCodeRules, AJetsonsCodeServesNoOtherGpu) {
    EXPECT_TRUE(raises({pc("8.9"), environment({gpu_package("ops", "1.0", "12.4", "sm_87")})},
                       "error[gpu-too-new-for-build] ops"));
    EXPECT_TRUE(raises_nothing({pc("8.7"), environment({gpu_package("ops", "1.0", "12.4", "sm_80")})}));
}

}  // namespace
}  // namespace cudafit::test
