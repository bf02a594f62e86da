#include "support/snapshots.hpp"

namespace cudafit::test {
namespace {

std::string test_kernel(const std::string& members) {
    return working_gpu("8.6", R"("test_kernel": {)" + members + "}");
}

TEST(GpuRules, ADriverMustBeAsNewAsTheGpu) {
    EXPECT_TRUE(raises({gpu("12.0"), driver_numbered("565.77")}, "error[driver-too-old] Card120",
                       {"565.77", "570 or newer", "Blackwell"}));
    EXPECT_TRUE(raises_nothing({gpu("12.0"), driver_numbered("570.26")}));
    EXPECT_TRUE(raises_nothing({gpu("12.0")}));
}

TEST(GpuRules, DriversDropOldGpus) {
    EXPECT_TRUE(raises({gpu("6.1"), driver_numbered("590.44.01")}, "error[driver-too-new-for-gpu] Card61",
                       {"590.44.01", "580 or older", "Pascal"}));
    EXPECT_TRUE(raises_nothing({gpu("6.1"), driver_numbered("580.178.04")}));
    EXPECT_TRUE(raises_nothing({gpu("7.5"), driver_numbered("590.44.01")}));
    EXPECT_TRUE(raises({gpu("3.5"), driver_numbered("495.29.05")}, "error[driver-too-new-for-gpu] Card35", {"470"}));
}

TEST(GpuRules, TheSystemLimitsTheDriverToo) {
    constexpr std::string_view wsl = R"("system": {"os": "wsl2"})";
    EXPECT_TRUE(raises({wsl, gpu("7.5"), driver_numbered("472.12")}, "error[driver-too-old] Card75", {"495", "WSL2"}));
    EXPECT_TRUE(raises_nothing({wsl, gpu("7.5"), driver_numbered("496.04")}));
    EXPECT_TRUE(raises({windows_version("7"), gpu("7.5"), driver_numbered("496.04")},
                       "error[driver-too-new-for-gpu] Card75", {"470", "Windows 7"}));
}

TEST(GpuRules, AGpuThatIsSeenWorkingOutranksTheTables) {
    EXPECT_TRUE(raises_nothing({pc("6.1", "590.44.01", "13.1")}));
}

TEST(GpuRules, ADriverThatDroppedTheGpuExplainsWhyCudaFails) {
    EXPECT_TRUE(raises({probed_linux, gpu("6.1"), driver_numbered("590.44.01"), failing_driver(100)},
                       "error[driver-too-new-for-gpu] Card61"));
}

TEST(GpuRules, TheKernelModuleMustBeOfTheRightFlavour) {
    constexpr std::string_view open = R"("driver": {"module": {"open_source": true}})";
    constexpr std::string_view proprietary = R"("driver": {"module": {"open_source": false}})";
    EXPECT_TRUE(raises({gpu("7.0"), open}, "error[kernel-module-unsuitable] Card70", {"only with the proprietary"}));
    EXPECT_TRUE(raises({gpu("12.0"), proprietary}, "error[kernel-module-unsuitable] Card120", {"only with the open"}));
    EXPECT_TRUE(raises_nothing({gpu("7.0"), gpu("7.5"), gpu("9.0"), proprietary}));
    EXPECT_TRUE(raises_nothing({gpu("7.5"), gpu("9.0"), gpu("12.0"), open}));
}

TEST(GpuRules, AGpuThatTheDriverDoesNotListIsReported) {
    EXPECT_TRUE(raises({gpu("8.6", R"("managed": false)")}, "error[gpu-not-initialised] Card86"));
    EXPECT_TRUE(raises_nothing({gpu("8.6", R"("managed": true, "visible": false)")}));
}

TEST(GpuRules, AGpuMayBeReservedForAVirtualMachine) {
    EXPECT_TRUE(raises({gpu("8.6", R"("bound_to": "vfio-pci")")}, "error[gpu-passed-through] Card86", {"vfio-pci"}));
    EXPECT_TRUE(raises({gpu("8.6", R"("bound_to": "pci-stub")")}, "error[gpu-passed-through] Card86", {"pci-stub"}));
    EXPECT_TRUE(raises_nothing({gpu("8.6", R"("bound_to": "nvidia")")}));
}

TEST(GpuRules, OneGpuOutOfReachIsNoErrorWhileAnotherWorks) {
    EXPECT_TRUE(raises({pc(), gpu("8.9", R"("bound_to": "vfio-pci")")}, "note[gpu-passed-through] Card89"));
    EXPECT_TRUE(raises({pc(), gpu("8.9", R"("managed": false)")}, "warning[gpu-not-initialised] Card89"));
    EXPECT_TRUE(raises({pc(), gpu("3.5")}, "warning[driver-too-new-for-gpu] Card35"));
    EXPECT_TRUE(raises({pc(), gpu("12.0")}, "warning[driver-too-old] Card120"));
    EXPECT_TRUE(raises({pc(), gpu("6.1"), R"("driver": {"module": {"open_source": true}})"},
                       "warning[kernel-module-unsuitable] Card61"));
}

TEST(GpuRules, TheTestKernelMustRunAndComputeRightly) {
    EXPECT_TRUE(raises_nothing({test_kernel(R"("end": "passed")")}));
    EXPECT_TRUE(raises({test_kernel(R"("end": "wrong-result")")}, "error[gpu-wrong-result] Card86"));
    EXPECT_TRUE(raises({test_kernel(R"("end": "failed", "call": "cuLaunchKernel", "error": 719)")},
                       "error[gpu-test-failed] Card86", {"cuLaunchKernel", "719"}));
    EXPECT_TRUE(raises({test_kernel(R"("end": "hung", "call": "cuCtxSynchronize")")}, "error[driver-hung] Card86",
                       {"cuCtxSynchronize"}));
    EXPECT_TRUE(raises({test_kernel(R"("end": "crashed", "call": "cuModuleLoadData")")}, "error[driver-crashed] Card86",
                       {"cuModuleLoadData"}));
    EXPECT_TRUE(raises({test_kernel(R"("end": "failed", "error": 221)")}, "error[library-missing] Card86",
                       {"libnvidia-ptxjitcompiler"}));
}

TEST(GpuRules, AGpuThatOthersAreUsingIsNotBroken) {
    EXPECT_TRUE(raises({test_kernel(R"("end": "failed", "error": 2)")}, "warning[out-of-memory] Card86"));
    EXPECT_TRUE(raises({test_kernel(R"("end": "failed", "error": 46)")}, "warning[gpu-busy] Card86", {"exclusive"}));
}

TEST(GpuRules, AGpuWithoutANameGoesByItsCapability) {
    EXPECT_TRUE(raises({gpu("8.6", R"("name": "", "managed": false)")}, "error[gpu-not-initialised] GPU (sm_86)"));
}

TEST(GpuRules, TheModulesFlavourIsNotHeldAgainstAGpuThatWorks) {
    EXPECT_TRUE(raises_nothing({pc("7.0"), R"("driver": {"module": {"open_source": true}})"}));
}

}  // namespace
}  // namespace cudafit::test
