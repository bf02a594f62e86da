#include <gmock/gmock.h>

#include "core/check/diagnose.hpp"
#include "sources/machine/platform.hpp"
#include "support/scratch.hpp"

namespace cudafit::sources {
namespace {

// A made-up /proc, /sys and /dev, with the driver's answers given, through the probe and the rules.
class LinuxDriver : public ::testing::Test {
protected:
    LinuxDriver() {
        root.write("proc/sys/kernel/osrelease", "6.8.0-50\n");
        root.write("proc/modules", "ext4 1 0\n");
        root.write("etc/os-release", "ID=ubuntu\nID_LIKE=debian\n");
    }

    void plug_in(const std::string& id, const std::string& holder = "", const std::string& address = "0000:01:00.0") {
        const std::string device = "sys/bus/pci/devices/" + address;
        root.write(device + "/vendor", "0x10de\n");
        root.write(device + "/device", "0x" + id + "\n");
        root.write(device + "/class", "0x030000\n");
        if (!holder.empty()) root.link(device + "/driver", root.folder("sys/bus/pci/drivers/" + holder));
    }

    void load_module(const std::string& flavour, const std::string& version) {
        root.write("proc/driver/nvidia/version",
                   "NVRM version: NVIDIA UNIX " + flavour + "  " + version + "  Release\n");
        root.write("dev/nvidiactl");
        root.write("dev/nvidia-uvm");
    }

    void fail_with(int error, const std::string& folder, const std::string& version) {
        const std::string library = root.link(folder + "/libcuda.so.1", root.write(folder + "/libcuda.so." + version));
        driver = {.state = Driver::State::failing, .error = error, .library = {.path = library}};
    }

    Diagnosis diagnosis() {
        const Machine machine{variables, root.path()};
        snapshot = {.complete = true,
                    .host = {.system = probe_system(machine), .gpus = listed, .driver = driver},
                    .software = {.variables = variables}};
        add_platform_facts(snapshot, machine);
        return check::diagnose(snapshot);
    }

    // The id and the message key of the only error.
    std::string cause() {
        const auto findings = diagnosis().findings;
        if (std::ranges::count(findings, Severity::error, &Finding::severity) != 1) return "not one error";
        return name_of(findings.front().id) + " " + findings.front().message.key;
    }

    Scratch root;
    Variables variables;
    Driver driver{.state = Driver::State::absent};
    std::vector<Gpu> listed;
    Snapshot snapshot;
    const std::string system_folder = "usr/lib/x86_64-linux-gnu";
};

TEST_F(LinuxDriver, WithoutADriverThePciIdTellsWhichGt730ItIs) {
    plug_in("1287");
    EXPECT_EQ(cause(), "driver-missing driver.missing");
    EXPECT_EQ(snapshot.host.gpus.at(0).capability, (Capability{3, 5}));
}

TEST_F(LinuxDriver, NouveauIsTheCauseNotTheMissingDriver) {
    plug_in("2684", "nouveau");
    EXPECT_EQ(cause(), "nouveau-loaded driver.nouveau");
}

TEST_F(LinuxDriver, AKernelUpdateLeftNoModule) {
    plug_in("2684");
    root.write("lib/modules/6.8.0-49/modules.dep", "updates/dkms/nvidia.ko.zst:\n");
    root.write("lib/modules/6.8.0-50/modules.dep", "kernel/drivers/video/fbdev/nvidia/nvidiafb.ko:\n");
    fail_with(100, system_folder, "550.120");
    EXPECT_EQ(cause(), "driver-missing driver.no-module-for-kernel");
}

TEST_F(LinuxDriver, SecureBootIsBlamedOnlyWhenItIsOn) {
    plug_in("2684");
    root.write("lib/modules/6.8.0-50/modules.dep", "updates/dkms/nvidia.ko:\n");
    fail_with(100, system_folder, "550.120");
    root.write("sys/firmware/efi/efivars/SecureBoot-8be4", std::string("\6\0\0\0\0", 5));
    EXPECT_EQ(cause(), "driver-missing driver.module-not-loaded");
    root.write("sys/firmware/efi/efivars/SecureBoot-8be4", std::string("\6\0\0\0\1", 5));
    EXPECT_EQ(cause(), "driver-missing driver.secure-boot");
}

TEST_F(LinuxDriver, AnUpdateWithoutARestartIsAMismatchEvenWithError804) {
    plug_in("2684", "nvidia");
    load_module("x86_64 Kernel Module", "550.90.07");
    fail_with(804, system_folder, "550.107.02");
    EXPECT_EQ(cause(), "driver-library-mismatch driver.mismatch");
    EXPECT_EQ(diagnosis().findings.front().fixes.front().summary.key, "driver.restart");
}

TEST_F(LinuxDriver, ACompatLibraryOnAGeForceIsTakenOffThePath) {
    plug_in("2684", "nvidia");
    load_module("x86_64 Kernel Module", "535.54.03");
    fail_with(804, "usr/local/cuda/compat", "580.95.05");
    variables["LD_LIBRARY_PATH"] = root.path("usr/local/cuda/compat/") + ":/opt/lib";
    EXPECT_EQ(cause(), "forward-compat-unsupported driver.compat");
    EXPECT_EQ(std::get<ChangeVariable>(diagnosis().findings.front().fixes.front().actions.front()),
              ChangeVariable::set("LD_LIBRARY_PATH", "/opt/lib"));
}

TEST_F(LinuxDriver, BlackwellNeedsTheOpenModule) {
    plug_in("2b85", "nvidia");
    load_module("x86_64 Kernel Module", "580.95.05");
    fail_with(100, system_folder, "580.95.05");
    EXPECT_EQ(cause(), "kernel-module-unsuitable gpus.needs-open");
}

TEST_F(LinuxDriver, PascalNeedsTheProprietaryModule) {
    plug_in("1b06");
    load_module("Open Kernel Module for x86_64", "580.95.05");
    fail_with(100, system_folder, "580.95.05");
    EXPECT_EQ(cause(), "kernel-module-unsuitable gpus.needs-proprietary");
}

TEST_F(LinuxDriver, AnOldSecondCardIsOnlyAWarning) {
    plug_in("2684", "nvidia");
    plug_in("1287", "", "0000:02:00.0");
    load_module("x86_64 Kernel Module", "550.120");
    driver = {.state = Driver::State::working};
    listed = {{.capability = Capability{8, 9}, .pci_address = "00000000:01:00.0", .managed = true, .visible = true}};
    EXPECT_EQ(diagnosis().verdict(), Health::ok);
    EXPECT_EQ(diagnosis().findings.at(0).id, FindingId::driver_too_new_for_gpu);
    EXPECT_EQ(snapshot.host.gpus.size(), 2U);
}

TEST_F(LinuxDriver, AContainerSeesTheHostsGpuButWasNotGivenIt) {
    root.write(".dockerenv");
    EXPECT_EQ(diagnosis().findings.at(0).id, FindingId::no_gpu);
    plug_in("2330", "nvidia");
    root.write("proc/modules", "nvidia 1 0\n");
    EXPECT_EQ(cause(), "container-without-gpu driver.container");
}

TEST_F(LinuxDriver, Wsl2NeedsNoModuleAndMustNotHaveALinuxDriver) {
    root.write("proc/sys/kernel/osrelease", "5.15.167.4-microsoft-standard-WSL2\n");
    root.write(system_folder + "/libcuda.so.1.1");
    driver = {.state = Driver::State::working, .version = Version{555, 99}};
    listed = {{.capability = Capability{8, 9}, .managed = true, .visible = true}};
    EXPECT_THAT(diagnosis().findings, ::testing::IsEmpty());
    listed.clear();
    fail_with(100, system_folder, "535.183.01");
    EXPECT_EQ(cause(), "wsl-driver-installed driver.wsl");
}

}  // namespace
}  // namespace cudafit::sources
