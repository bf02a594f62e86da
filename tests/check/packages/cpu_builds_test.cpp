#include "support/snapshots.hpp"

namespace cudafit::test {
namespace {

std::string cpu_package(std::string_view name, std::string_view version) {
    return package(name, version, R"("gpu_build": false)");
}

std::string cuda_torch() { return gpu_package("torch", "2.5.1+cu124", "12.4"); }

TEST(CpuBuildRules, ACpuTorchIsAnErrorUnlessThereIsNoGpu) {
    const std::string cpu_torch = environment({cpu_package("torch", "2.5.1+cpu")});
    EXPECT_TRUE(raises({pc(), cpu_torch}, "error[cpu-only-build] torch", {"without CUDA", "2.5.1+cpu"}));
    EXPECT_TRUE(raises({cpu_torch}, "error[cpu-only-build] torch"));
    EXPECT_TRUE(raises({probed_linux, cpu_torch}, "note[no-gpu] gpu, note[cpu-only-build] torch"));
    EXPECT_TRUE(raises_nothing({pc(), environment({cuda_torch()})}));
    EXPECT_TRUE(raises_nothing({pc(), environment({package("torch", "2.5.1")})}));
}

TEST(CpuBuildRules, TheReasonIsNamedWhereItIsKnown) {
    for (const char* version : {"2.5.1+rocm6.2", "2.5.1+xpu"}) {
        EXPECT_TRUE(raises({pc(), environment({cpu_package("torch", version)})}, "error[cpu-only-build] torch",
                           {"AMD or Intel"}));
    }
    EXPECT_TRUE(
        raises({pc(), environment({cpu_package("jaxlib", "0.4.30")})}, "error[cpu-only-build] jaxlib", {"plug-in"}));
    EXPECT_TRUE(raises({windows_pc(), environment({cpu_package("tensorflow", "2.11.0")})},
                       "error[cpu-only-build] tensorflow", {"after 2.10", "WSL2"}));
    EXPECT_TRUE(raises({windows_pc(), environment({cpu_package("tensorflow", "2.10.1")})},
                       "error[cpu-only-build] tensorflow", {"without CUDA"}));
}

TEST(CpuBuildRules, AFrameworkThatCameAlongWithAnotherOnlyWarns) {
    for (const std::string name : {"tensorflow", "jaxlib", "paddlepaddle", "llama-cpp-python"}) {
        EXPECT_TRUE(raises({pc(), environment({cpu_package(name, "2.6.0")})}, "error[cpu-only-build] " + name));
        EXPECT_TRUE(
            raises({pc(), environment({cpu_package(name, "2.6.0"), cuda_torch()})}, "warning[cpu-only-build] " + name));
    }
    EXPECT_TRUE(
        raises({pc(), environment({cpu_package("torch", "2.5.1+cpu"), gpu_package("jaxlib", "0.4.30", "12.3")})},
               "error[cpu-only-build] torch"));
}

TEST(CpuBuildRules, PackagesThatUsuallyRunOnTheCpuGetANoteAtMost) {
    for (const std::string name : {"onnxruntime", "opencv-python-headless", "tensorflow-cpu"})
        EXPECT_TRUE(raises({pc(), environment({cpu_package(name, "2.0")})}, "note[cpu-only-build] " + name));
    EXPECT_TRUE(raises_nothing({pc(), environment({cpu_package("torchaudio", "2.5.1+cpu"), cuda_torch()})}));
    EXPECT_TRUE(raises_nothing({pc(), environment({cpu_package("requests", "2.32.3")})}));
}

TEST(CpuBuildRules, ACpuTorchvisionIsAFaultOnlyBesideACudaTorch) {
    const std::string vision = cpu_package("torchvision", "0.20.1+cpu");
    EXPECT_TRUE(raises({pc(), environment({cuda_torch(), vision})}, "error[cpu-only-build] torchvision"));
    EXPECT_TRUE(
        raises({pc(), environment({cpu_package("torch", "2.5.1+cpu"), vision})}, "error[cpu-only-build] torch"));
}

TEST(CpuBuildRules, OfTwoBuildsThatShareFilesTheLastInstalledCounts) {
    EXPECT_TRUE(raises(
        {pc(), environment({cpu_package("onnxruntime", "1.20.1"), gpu_package("onnxruntime-gpu", "1.20.1", "12.2", "",
                                                                              R"("overwritten_by": "onnxruntime")")})},
        "error[cpu-only-build] onnxruntime-gpu", {"onnxruntime was installed over onnxruntime-gpu"}));
    EXPECT_TRUE(raises_nothing(
        {pc(),
         environment({package("onnxruntime", "1.20.1", R"("gpu_build": false, "overwritten_by": "onnxruntime-gpu")"),
                      gpu_package("onnxruntime-gpu", "1.20.1", "12.2")})}));
}

TEST(CpuBuildRules, TheRecordOfTheGpuBuildMayBeOverwrittenToo) {
    const std::string lost =
        package("tensorflow", "2.19.0", R"("gpu_build": false, "overwritten_by": "tensorflow-cpu")");
    EXPECT_TRUE(raises({pc(), environment({lost, cpu_package("tensorflow-cpu", "2.19.0")})},
                       "error[cpu-only-build] tensorflow, note[cpu-only-build] tensorflow-cpu"));
}

TEST(CpuBuildRules, TwoGpuBuildsOfOneProjectConflict) {
    const std::string winner = gpu_package("cupy-cuda12x", "13.3.0", "12.0");
    EXPECT_TRUE(raises(
        {pc(), environment(
                   {gpu_package("cupy-cuda11x", "13.3.0", "11.2", "", R"("overwritten_by": "cupy-cuda12x")"), winner})},
        "warning[packages-conflict] cupy-cuda11x", {"cupy-cuda12x was installed over cupy-cuda11x"}));
    EXPECT_TRUE(raises_nothing({pc(), environment({winner})}));
}

}  // namespace
}  // namespace cudafit::test
