#include "support/snapshots.hpp"

namespace cudafit::test {
namespace {

constexpr std::string_view no_libcuda = R"("driver": {"state": "absent"})";
constexpr std::string_view in_container = R"("system": {"container": true})";
constexpr std::string_view in_wsl = R"("system": {"os": "wsl2"})";

std::string kernel_module(const std::string& members) { return R"("driver": {"module": {)" + members + "}}"; }
std::string libcuda(const std::string& members) { return R"("driver": {"library": {)" + members + "}}"; }

TEST(DriverRules, AWorkingOrUnknownDriverRaisesNothing) {
    EXPECT_TRUE(raises_nothing({pc()}));
    EXPECT_TRUE(raises_nothing({probed_linux, gpu("8.6")}));
    EXPECT_TRUE(raises_nothing({}));
}

TEST(DriverRules, AMachineWithoutAGpuGetsANoteAndNoDriverFault) {
    EXPECT_TRUE(raises({probed_linux, no_libcuda}, "note[no-gpu] gpu"));
    EXPECT_TRUE(raises({probed_linux, failing_driver(100)}, "note[no-gpu] gpu"));
    EXPECT_TRUE(raises({probed_linux, in_container, no_libcuda}, "note[no-gpu] gpu", {"--gpus all"}));
    EXPECT_TRUE(raises({probed_linux, in_wsl, no_libcuda}, "note[no-gpu] gpu", {"WSL2", "495"}));
}

TEST(DriverRules, AGpuNeedsADriver) {
    EXPECT_TRUE(raises({probed_linux, gpu("8.6"), no_libcuda}, "error[driver-missing] driver", {"Card86"}));
    // A log need not name the GPU.
    EXPECT_TRUE(raises({no_libcuda}, "error[driver-missing] driver"));
}

TEST(DriverRules, ADriverWithoutItsCudaLibraryIsToldApart) {
    const std::string listed = gpu("8.6", R"("managed": true)");
    EXPECT_TRUE(raises({probed_linux, listed, no_libcuda}, "error[driver-missing] driver", {"libcuda.so.1"}));
    EXPECT_TRUE(raises({probed_windows, listed, no_libcuda}, "error[driver-missing] driver", {"nvcuda.dll"}));
}

TEST(DriverRules, AKernelUpdateLeavesTheModuleBehind) {
    EXPECT_TRUE(raises({probed_linux, gpu("8.6"), failing_driver(100), R"("system": {"kernel": "6.8.0-50"})",
                        kernel_module(R"("loaded": false, "installed": false, "other_kernels": ["6.8.0-45"])")},
                       "error[driver-missing] driver", {"6.8.0-50", "6.8.0-45"}));
}

TEST(DriverRules, SecureBootIsBlamedOnlyForAModuleThatIsInstalledAndNotLoaded) {
    const std::string unloaded = kernel_module(R"("loaded": false, "installed": true)");
    constexpr std::string_view secure_boot = R"("system": {"secure_boot": true})";
    EXPECT_TRUE(raises({probed_linux, gpu("8.6"), failing_driver(100), unloaded, secure_boot},
                       "error[driver-missing] driver", {"Secure Boot"}));
    EXPECT_TRUE(raises({probed_linux, gpu("8.6"), failing_driver(100), unloaded}, "error[driver-missing] driver",
                       {"installed but not loaded\n"}));
    EXPECT_TRUE(raises_nothing({pc(), kernel_module(R"("loaded": true, "installed": true)"), secure_boot}));
}

TEST(DriverRules, WslNeedsNoKernelModule) {
    EXPECT_TRUE(raises_nothing({pc("8.6", "555.99", "12.5"), in_wsl, kernel_module(R"("loaded": false)")}));
}

TEST(DriverRules, ALinuxDriverInWslIsAWarningWhileCudaWorks) {
    constexpr std::string_view files = R"("driver": {"wsl_linux_driver_files": ["/usr/lib/libcuda.so.535.183"]})";
    EXPECT_TRUE(raises({pc(), in_wsl, files}, "warning[wsl-driver-installed] driver", {"libcuda.so.535.183"}));
    EXPECT_TRUE(raises({probed_linux, in_wsl, failing_driver(100), files}, "error[wsl-driver-installed] driver"));
}

TEST(DriverRules, NouveauCountsOnlyWhileItIsInTheWay) {
    const std::string loaded = kernel_module(R"("nouveau_loaded": true)");
    EXPECT_TRUE(
        raises({probed_linux, gpu("8.6", R"("bound_to": "nouveau")"), no_libcuda}, "error[nouveau-loaded] driver"));
    EXPECT_TRUE(raises({probed_linux, gpu("8.6"), no_libcuda, loaded}, "error[nouveau-loaded] driver"));
    EXPECT_TRUE(raises_nothing({pc(), loaded}));
    EXPECT_TRUE(raises({probed_linux, no_libcuda, loaded}, "note[no-gpu] gpu"));
}

TEST(DriverRules, ALibraryThatIsFoundAndDoesNotLoadIsDamaged) {
    const std::string found = libcuda(R"("path": "/usr/lib/libcuda.so.1")");
    EXPECT_TRUE(raises({probed_linux, gpu("8.6"), no_libcuda, found}, "error[library-corrupt] driver",
                       {"/usr/lib/libcuda.so.1"}));
    EXPECT_TRUE(raises_nothing({pc(), found}));
}

TEST(DriverRules, TheStubIsKnownByItsFileOrByError34) {
    EXPECT_TRUE(raises({libcuda(R"("kind": "stub", "path": "/opt/stubs/libcuda.so.1",
                                   "found_through": "LD_LIBRARY_PATH", "hidden_path": "/usr/lib/libcuda.so.1")")},
                       "error[driver-stub-loaded] driver",
                       {"/opt/stubs/libcuda.so.1", "LD_LIBRARY_PATH", "/usr/lib/libcuda.so.1"}));
    EXPECT_TRUE(raises({failing_driver(34)}, "error[driver-stub-loaded] driver"));
    EXPECT_TRUE(raises_nothing({libcuda(R"("kind": "driver")")}));
}

TEST(DriverRules, ForwardCompatibilityIsAFaultOnlyWhereTheGpuRefusesIt) {
    const std::string compat = libcuda(R"("kind": "compat", "version": "550.54.15", "path": "/compat/libcuda.so.1")");
    const std::string old_module = kernel_module(R"("loaded": true, "version": "470.256.02")");
    EXPECT_TRUE(raises({failing_driver(804), compat, old_module}, "error[forward-compat-unsupported] driver",
                       {"804", "/compat/libcuda.so.1"}));
    EXPECT_TRUE(raises({failing_driver(803), compat, old_module}, "error[driver-library-mismatch] driver"));
    EXPECT_TRUE(raises_nothing({pc("7.0", "470.256.02", "12.4"), compat, old_module}));
}

TEST(DriverRules, ADriverUpdatedWithoutARestartIsAMismatchWhateverTheError) {
    const std::string library = libcuda(R"("kind": "driver", "version": "550.90.07")");
    for (const int error : {803, 804, 999}) {
        EXPECT_TRUE(raises({failing_driver(error), library, kernel_module(R"("version": "550.54.14")")},
                           "error[driver-library-mismatch] driver", {"module 550.54.14", "library 550.90.07"}));
    }
    EXPECT_TRUE(raises({failing_driver(999), library, kernel_module(R"("version": "550.90.07")")},
                       "error[driver-failed] driver"));
}

TEST(DriverRules, AMismatchOfNvmlAloneIsAWarning) {
    EXPECT_TRUE(raises({pc(), R"("driver": {"nvml_error": 18, "nvml_version": "550.90"})"},
                       "warning[driver-library-mismatch] driver", {"nvidia-smi", "550.90"}));
    EXPECT_TRUE(raises_nothing({pc(), R"("driver": {"nvml_error": 999})"}));
}

TEST(DriverRules, Error802AsksForFabricManager) {
    EXPECT_TRUE(raises({failing_driver(802, R"("version": "550.54.14")")}, "error[fabric-manager-missing] driver",
                       {"802", "nvidia-fabricmanager 550.54.14"}));
    EXPECT_TRUE(raises({failing_driver(802, R"("fabric_manager_running": true)")},
                       "error[fabric-manager-missing] driver", {"fabricmanager.log"}));
    // In a container it runs on the host, out of sight.
    EXPECT_TRUE(raises_nothing({pc("9.0"), R"("driver": {"nvswitch": true, "fabric_manager_running": false})"}));
}

TEST(DriverRules, AHangOrACrashNamesTheCall) {
    EXPECT_TRUE(raises({R"("driver": {"state": "hung", "call": "cuInit"})"}, "error[driver-hung] driver", {"cuInit"}));
    EXPECT_TRUE(raises({R"("driver": {"state": "crashed", "call": "cuDeviceGet"})"}, "error[driver-crashed] driver",
                       {"cuDeviceGet"}));
}

TEST(DriverRules, AContainerMustBeGivenTheHostsGpu) {
    const std::string on_host = kernel_module(R"("loaded": true)");
    EXPECT_TRUE(raises({probed_linux, in_container, on_host, no_libcuda}, "error[container-without-gpu] driver",
                       {"libcuda.so.1"}));
    EXPECT_TRUE(raises({probed_linux, in_container, on_host, failing_driver(100)},
                       "error[container-without-gpu] driver", {"/dev/nvidia"}));
    EXPECT_TRUE(raises_nothing({pc(), in_container, on_host}));
    // The host itself has no driver.
    EXPECT_TRUE(raises({probed_linux, in_container, gpu("8.6"), kernel_module(R"("loaded": false)"), no_libcuda},
                       "error[driver-missing] driver"));
}

TEST(DriverRules, AnyOtherFailureGivesItsErrorAndWhatIsKnownOfTheDeviceFiles) {
    EXPECT_TRUE(raises({gpu("8.6"), failing_driver(999)}, "error[driver-failed] driver", {"cuInit", "999"}));
    EXPECT_TRUE(raises({gpu("8.6"), failing_driver(100), kernel_module(R"("device_files_usable": false)")},
                       "error[driver-failed] driver", {"/dev/nvidiactl"}));
    EXPECT_TRUE(raises({gpu("8.6"), failing_driver(999), kernel_module(R"("uvm_usable": false)")},
                       "error[driver-failed] driver", {"/dev/nvidia-uvm"}));
}

TEST(DriverRules, OnlyTheFirstCauseIsTold) {
    EXPECT_TRUE(raises({probed_linux, gpu("8.6"), failing_driver(34), kernel_module(R"("loaded": false)")},
                       "error[driver-stub-loaded] driver"));
}

}  // namespace
}  // namespace cudafit::test
