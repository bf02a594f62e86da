#include "support/snapshots.hpp"

namespace cudafit::test {
namespace {

std::string listed_gpu() { return gpu("9.0", R"("managed": true, "uuid": "GPU-9148e996")"); }
std::string visible_devices(std::string_view value) { return variable("CUDA_VISIBLE_DEVICES", value); }
std::string kernels_for(std::string_view targets) {
    return environment({gpu_package("pointops", "1.0", "12.4", targets)});
}

TEST(VariableRules, VisibleDevicesCanHideEveryGpu) {
    for (const char* value : {"", "-1", "1", "all", "\"0\"", "cuda:0", "GPU-ffff"}) {
        EXPECT_TRUE(raises({probed_linux, listed_gpu(), failing_driver(100), visible_devices(value)},
                           "error[devices-hidden] CUDA_VISIBLE_DEVICES", {"hides every GPU"}))
            << value;
    }
    for (const char* value : {"0", " 0", "GPU-9148", "0,-1"})
        EXPECT_TRUE(raises_nothing({listed_gpu(), visible_devices(value)})) << value;
}

TEST(VariableRules, HidingADescribedGpuIsOnlyNoted) {
    const std::string described = gpu("9.0", R"("source": "--gpu")");
    EXPECT_TRUE(raises({described, working_driver("580.95", "13.0"), visible_devices("-1")},
                       "note[devices-hidden] CUDA_VISIBLE_DEVICES"));
    EXPECT_TRUE(raises_nothing({described, working_driver("580.95", "13.0"), visible_devices("3")}));
}

TEST(VariableRules, TheNumbersThatWouldDoAreNamed) {
    EXPECT_TRUE(raises({listed_gpu(), visible_devices("1")}, "error[devices-hidden] CUDA_VISIBLE_DEVICES",
                       {"0, the number of the only GPU"}));
    EXPECT_TRUE(raises({listed_gpu(), listed_gpu(), visible_devices("2")}, "error[devices-hidden] CUDA_VISIBLE_DEVICES",
                       {"from 0 to 1"}));
    EXPECT_TRUE(raises_nothing({listed_gpu(), listed_gpu(), visible_devices("1")}));
}

TEST(VariableRules, AGpuThatTheDriverDoesNotListHasNoNumber) {
    EXPECT_TRUE(raises({listed_gpu(), gpu("8.6", R"("managed": false)"), visible_devices("1")},
                       "error[devices-hidden] CUDA_VISIBLE_DEVICES, error[gpu-not-initialised] Card86"));
}

TEST(VariableRules, WithoutACountOfGpusOnlyValuesThatHideAnyAreJudged) {
    EXPECT_TRUE(raises_nothing({visible_devices("7")}));
    EXPECT_TRUE(raises({visible_devices("-1")}, "error[devices-hidden] CUDA_VISIBLE_DEVICES"));
    EXPECT_TRUE(raises({probed_linux, R"("driver": {"state": "absent"})", visible_devices("-1")}, "note[no-gpu] gpu"));
}

TEST(VariableRules, NamingAGpuTwiceStopsCuda) {
    EXPECT_TRUE(raises({listed_gpu(), failing_driver(101), visible_devices("0,0")},
                       "error[devices-hidden] CUDA_VISIBLE_DEVICES", {"twice"}));
}

TEST(VariableRules, WhatTheDriverIgnoresOfTheListIsAWarning) {
    EXPECT_TRUE(raises({pc(), working_gpu("8.6"), visible_devices("0,7,1")},
                       "warning[variable-ignored] CUDA_VISIBLE_DEVICES", {"\"7,1\"", "see 1 of"}));
    EXPECT_TRUE(raises({pc(), working_gpu("8.6"), visible_devices("0;1")},
                       "warning[variable-ignored] CUDA_VISIBLE_DEVICES", {"\";1\""}));
    EXPECT_TRUE(raises_nothing({pc(), working_gpu("8.6"), visible_devices("1,0")}));
}

TEST(VariableRules, DeviceOrderTakesTwoExactWords) {
    for (const char* value : {"pci_bus_id", ""}) {
        EXPECT_TRUE(raises({listed_gpu(), failing_driver(101), variable("CUDA_DEVICE_ORDER", value)},
                           "error[variable-invalid] CUDA_DEVICE_ORDER", {"PCI_BUS_ID"}))
            << value;
    }
    for (const char* value : {"PCI_BUS_ID", "FASTEST_FIRST"})
        EXPECT_TRUE(raises_nothing({variable("CUDA_DEVICE_ORDER", value)})) << value;
}

TEST(VariableRules, ADriverThatStartsOutranksTheVariables) {
    EXPECT_TRUE(raises_nothing({pc(), variable("CUDA_DEVICE_ORDER", "pci_bus_id"), visible_devices("all")}));
}

TEST(VariableRules, ForcingTheJitBreaksWhatHasNoPtx) {
    for (const std::string name : {"CUDA_FORCE_PTX_JIT", "CUDA_FORCE_JIT"}) {
        EXPECT_TRUE(
            raises({pc(), variable(name, "1"), kernels_for("sm_86")}, "error[jit-forced] " + name, {"pointops"}));
        EXPECT_TRUE(
            raises({pc(), variable(name, "1"), kernels_for("sm_86 compute_86")}, "warning[jit-forced] " + name));
        EXPECT_TRUE(raises_nothing({pc(), variable(name, "true"), kernels_for("sm_86")}));
    }
}

TEST(VariableRules, DisablingTheJitBreaksWhatHasOnlyPtx) {
    const std::string only_ptx =
        environment({package("pointops", "1.0", binaries({binary("/env/_C.so", kernels("compute_75"))}))});
    for (const std::string name : {"CUDA_DISABLE_PTX_JIT", "CUDA_DISABLE_JIT"}) {
        EXPECT_TRUE(raises({pc(), variable(name, "1"), only_ptx}, "error[jit-disabled] " + name, {"pointops"}));
        EXPECT_TRUE(
            raises({pc(), variable(name, "1"), kernels_for("sm_80 compute_80")}, "warning[jit-disabled] " + name));
        EXPECT_TRUE(raises_nothing({pc(), variable(name, "0"), only_ptx}));
    }
}

TEST(VariableRules, TheArchListMustServeEachGpuInUse) {
    for (const char* list : {"7.5", "8.9", "9.0+PTX", "7.0;7.5"}) {
        EXPECT_TRUE(raises({pc(), variable("TORCH_CUDA_ARCH_LIST", list)},
                           "warning[arch-list-mismatch] TORCH_CUDA_ARCH_LIST", {"capability 8.6"}))
            << list;
    }
    for (const char* list : {"8.6", "8.0", "7.5+PTX", "7.5;Ampere", "Ampere", ""})
        EXPECT_TRUE(raises_nothing({pc(), variable("TORCH_CUDA_ARCH_LIST", list)})) << list;
    EXPECT_TRUE(
        raises_nothing({pc(), working_gpu("6.1", R"("visible": false)"), variable("TORCH_CUDA_ARCH_LIST", "8.6")}));
}

TEST(VariableRules, LaunchBlockingIsANoteAndNotInALogThatIsBeingDebugged) {
    EXPECT_TRUE(raises({pc(), variable("CUDA_LAUNCH_BLOCKING", "1")}, "note[launch-blocking] CUDA_LAUNCH_BLOCKING"));
    EXPECT_TRUE(raises_nothing({pc(), variable("CUDA_LAUNCH_BLOCKING", "0")}));
    EXPECT_TRUE(raises_nothing({variable("CUDA_LAUNCH_BLOCKING", "1")}));
}

TEST(VariableRules, JaxPlatformsMattersOnlyWithJax) {
    const std::string jax = environment({package("jaxlib", "0.4.30")});
    EXPECT_TRUE(raises({pc(), jax, variable("JAX_PLATFORMS", "cpu")}, "warning[devices-hidden] JAX_PLATFORMS"));
    EXPECT_TRUE(raises_nothing({pc(), jax, variable("JAX_PLATFORMS", "cuda,cpu")}));
    EXPECT_TRUE(raises_nothing({pc(), environment({}), variable("JAX_PLATFORMS", "cpu")}));
}

TEST(VariableRules, AStubsFolderIsAWarningUntilItsLibraryIsLoaded) {
    const std::string stubs = variable("LD_LIBRARY_PATH", "/opt/lib:/opt/cuda/lib64/stubs");
    EXPECT_TRUE(raises({pc(), stubs}, "warning[stubs-on-library-path] LD_LIBRARY_PATH", {"lib64/stubs"}));
    EXPECT_TRUE(raises({failing_driver(34), stubs}, "error[driver-stub-loaded] driver"));
    EXPECT_TRUE(raises_nothing({pc(), variable("LD_LIBRARY_PATH", "/opt/stubs/lib64")}));
}

TEST(VariableRules, AnArchListThatNamesAGenerationIsNotJudged) {
    EXPECT_TRUE(raises_nothing({pc(), variable("TORCH_CUDA_ARCH_LIST", "9.0+PTX;Ampere")}));
}

}  // namespace
}  // namespace cudafit::test
