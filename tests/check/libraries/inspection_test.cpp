#include "core/check/libraries/inspection.hpp"

#include "support/snapshots.hpp"

namespace cudafit::test {
namespace {

enum class ReadOn { this_machine, another_machine };

Inspected inspected(Inspected::Kind kind, const std::string& path, Texts files) {
    const Snapshot holder = snapshot_of({environment({package("files", "", binaries(files))})});
    return {.path = path, .kind = kind, .binaries = holder.software.environments.front().packages.front().binaries};
}

Inspected lone_file(std::string_view members) {
    return inspected(Inspected::Kind::file, "/src/app", {binary("/src/app", members)});
}

Diagnosis inspect_on(Texts facts, const Inspected& files, ReadOn read_on = ReadOn::this_machine) {
    return check::diagnose_files(snapshot_of(facts), {files}, read_on == ReadOn::this_machine);
}

constexpr const char* lacks_cublas = R"("libraries": [{"name": "libcublas.so.12"}])";

// The outcomes of these builds on an H100 with a driver for CUDA 13.0.
TEST(InspectionRules, AProgramIsJudgedAsItFaredOnARealGpu) {
    const auto on_h100 = [](std::string_view targets, std::string_view ptx_isa = "9.0") {
        return inspect_on({pc("9.0", "580.178.04", "13.0")}, lone_file(kernels(targets, ptx_isa)));
    };
    for (const char* targets : {"sm_90", "sm_90a", "sm_80 compute_80"})
        EXPECT_TRUE(reports(on_h100(targets), "")) << targets;
    EXPECT_TRUE(reports(on_h100("sm_80"), "error[gpu-too-new-for-build] app"));
    EXPECT_TRUE(reports(on_h100("sm_89"), "error[gpu-too-new-for-build] app"));
    EXPECT_TRUE(reports(on_h100("sm_100 compute_100"), "error[gpu-too-old-for-build] app"));
    EXPECT_TRUE(
        reports(on_h100("sm_80 compute_80", "9.2"), "error[ptx-too-new-for-driver] app", {"PTX 9.2", "CUDA 13.2"}));
    EXPECT_TRUE(reports(on_h100("sm_90 compute_90", "9.2"), ""));
}

TEST(InspectionRules, AFileNeedsADriverOfItsMajor) {
    EXPECT_TRUE(reports(inspect_on({pc()}, lone_file(R"("cuda": "13.0", )" + kernels("sm_86"))),
                        "error[driver-too-old] app", {"580.65.06"}));
    EXPECT_TRUE(reports(inspect_on({pc()}, lone_file(R"("cuda": "12.9", )" + kernels("sm_86"))), ""));
}

TEST(InspectionRules, ALoneFileIsJudgedWithTheFrameworkThatItLoads) {
    Inspected program = lone_file("");
    program.linked = inspected(Inspected::Kind::file, "", {binary("/lib/libtorch_cuda.so", kernels("sm_75"))}).binaries;
    EXPECT_TRUE(reports(inspect_on({pc()}, program), "error[gpu-too-new-for-build] app"));
    EXPECT_TRUE(reports(inspect_on({pc("7.5")}, program), ""));
}

TEST(InspectionRules, WithoutAGpuKernelsLeaveTheVerdictOpen) {
    const Diagnosis with_kernels = inspect_on({probed_linux}, lone_file(kernels("sm_86")));
    EXPECT_TRUE(reports(with_kernels, "note[no-gpu] GPU"));
    EXPECT_EQ(with_kernels.verdict(), Health::unknown);
    EXPECT_EQ(inspect_on({pc()}, lone_file(kernels("sm_86"))).verdict(), Health::ok);
    EXPECT_EQ(inspect_on({probed_linux}, lone_file("")).verdict(), Health::ok);
}

TEST(InspectionRules, OfTheMachineOnlyWhatKeepsCudaFromStartingIsTold) {
    const Inspected program = lone_file(R"("cuda": "12.4")");
    EXPECT_TRUE(reports(inspect_on({gpu("8.6"), failing_driver(34)}, program), "error[driver-stub-loaded] driver"));
    EXPECT_TRUE(reports(inspect_on({gpu("8.6"), failing_driver(34)}, lone_file("")), ""));
    EXPECT_TRUE(reports(inspect_on({pc(), variable("CUDA_LAUNCH_BLOCKING", "1")}, program), ""));
}

TEST(InspectionRules, AFileMustBeForTheSystemAskedAbout) {
    EXPECT_TRUE(reports(inspect_on({windows_version("10")}, lone_file(""), ReadOn::another_machine),
                        "error[wheel-platform-mismatch] app", {"Linux", "Windows"}));
    EXPECT_TRUE(reports(inspect_on({pc()}, lone_file(R"("format": "pe")"), ReadOn::another_machine),
                        "error[wheel-platform-mismatch] app"));
    EXPECT_TRUE(reports(inspect_on({pc()}, lone_file(""), ReadOn::another_machine), ""));
    EXPECT_TRUE(reports(inspect_on({}, lone_file(R"("format": "pe")"), ReadOn::another_machine), ""));
}

TEST(InspectionRules, MissingLibrariesCountOnlyWhereTheyWereLookedFor) {
    EXPECT_TRUE(
        reports(inspect_on({pc()}, lone_file(lacks_cublas)), "error[library-missing] app", {"libcublas.so.12"}));
    EXPECT_TRUE(reports(inspect_on({pc()}, lone_file(lacks_cublas), ReadOn::another_machine), ""));
    EXPECT_TRUE(reports(
        inspect_on({pc()}, inspected(Inspected::Kind::wheel, "a.whl", {binary("a.whl/_C.so", lacks_cublas)})), ""));
}

TEST(InspectionRules, ALibraryMayCountOnItsProgramToHaveLoadedTorch) {
    const std::string lacks_torch = R"("libraries": [{"name": "libtorch.so"}])";
    EXPECT_TRUE(reports(inspect_on({pc()}, lone_file(lacks_torch)), ""));
    EXPECT_TRUE(
        reports(inspect_on({pc()}, lone_file(R"("use": "program", )" + lacks_torch)), "error[library-missing] app"));
}

TEST(InspectionRules, InAFolderOnlyProgramsAndFrameworksMustLoad) {
    const std::string plugin = binary("/src/plugin.so", lacks_cublas);
    const auto beside = [&](const std::string& other) {
        return inspect_on({pc()}, inspected(Inspected::Kind::folder, "/src", {plugin, other}));
    };
    EXPECT_TRUE(reports(beside(binary("/src/other.so")), "warning[library-missing] plugin.so"));
    EXPECT_TRUE(reports(beside(binary("/src/libtorch_cuda.so", kernels("sm_86"))), "note[library-missing] plugin.so"));
    EXPECT_TRUE(reports(beside(binary("/src/app", std::string(R"("use": "program", )") + lacks_cublas)),
                        "error[library-missing] app"));
}

TEST(InspectionRules, InAFolderOneFileThatRunsMakesTheOthersWarnings) {
    const Inspected folder =
        inspected(Inspected::Kind::folder, "/src",
                  {binary("/src/old.so", kernels("sm_75")), binary("/src/new.so", kernels("sm_86"))});
    EXPECT_TRUE(reports(inspect_on({pc()}, folder), "warning[gpu-too-new-for-build] src", {"old.so"}));
    EXPECT_TRUE(reports(inspect_on({pc("9.0")}, folder), "error[gpu-too-new-for-build] src"));
}

TEST(InspectionRules, AWheelIsRefusedWholeForOneFilesGlibc) {
    const auto with_glibc = [](std::string_view version, Inspected::Kind kind) {
        return inspect_on({pc(), glibc(version)},
                          inspected(kind, "a", {binary("a/new.so", R"("glibc": "2.28")"), binary("a/old.so")}));
    };
    EXPECT_TRUE(reports(with_glibc("2.17", Inspected::Kind::wheel), "error[glibc-too-old] new.so"));
    EXPECT_TRUE(reports(with_glibc("2.17", Inspected::Kind::folder), "warning[glibc-too-old] new.so"));
    EXPECT_TRUE(reports(with_glibc("2.28", Inspected::Kind::wheel), ""));
}

TEST(InspectionRules, BadInputIsNamed) {
    EXPECT_TRUE(
        reports(inspect_on({pc()}, lone_file(R"("damage": {"kind": "headers"})")), "error[library-corrupt] app"));
    EXPECT_TRUE(
        reports(inspect_on({pc()}, {.path = "/src/a.whl", .kind = Inspected::Kind::wheel, .broken_archive = true}),
                "error[download-corrupt] a.whl", {"/src/a.whl"}));
    EXPECT_TRUE(reports(
        inspect_on({pc()},
                   {.path = "/src", .kind = Inspected::Kind::folder, .unreadable = {Message::verbatim("locked.so")}}),
        "warning[input-unreadable] src", {"locked.so"}));
}

TEST(InspectionRules, TheLibrariesOfAnotherSystemsFileWereNotLookedFor) {
    EXPECT_TRUE(
        reports(inspect_on({pc()}, lone_file(R"("foreign": true, "libraries": [{"name": "cublas64_12.dll"}])")), ""));
}

TEST(InspectionRules, AnotherMachineHasItsOwnCopiesOfTheSystemsLibraries) {
    const auto loading_by = [](const std::string& route) {
        return lone_file(
            R"("libraries": [{"name": "libz.so.1", "path": "/lib/libz.so.1", "lacking": ["ZLIB_1.2.9"], "route": ")" +
            route + "\"}]");
    };
    EXPECT_TRUE(reports(inspect_on({pc()}, loading_by("cache")), "error[library-too-old] app", {"ZLIB_1.2.9"}));
    EXPECT_TRUE(reports(inspect_on({pc()}, loading_by("cache"), ReadOn::another_machine), ""));
    EXPECT_TRUE(
        reports(inspect_on({pc()}, loading_by("rpath"), ReadOn::another_machine), "error[library-too-old] app"));
}

TEST(InspectionRules, ALibraryThatLiesInTheFolderMayHaveBeenLoadedBefore) {
    const auto with_copy_in = [](const std::string& folder) {
        const std::string lacks =
            R"("libraries": [{"name": "libcublas.so.12", "other_copy": ")" + folder + "/libcublas.so.12\"}]";
        return inspect_on({pc()}, inspected(Inspected::Kind::folder, "/src", {binary("/src/a.so", lacks)}));
    };
    EXPECT_TRUE(reports(with_copy_in("/src/lib"), ""));
    EXPECT_TRUE(reports(with_copy_in("/opt/lib"), "error[library-missing] a.so"));
}

TEST(InspectionRules, AFolderFallsWithTheCudnnInIt) {
    const Inspected folder = inspected(Inspected::Kind::folder, "/src",
                                       {binary("/src/ops.so", kernels("sm_70 sm_75")),
                                        binary("/src/libcudnn.so.9", R"("role": "bundled", )" + kernels("sm_75"))});
    EXPECT_TRUE(reports(inspect_on({pc("7.0")}, folder), "error[gpu-too-old-for-build] src", {"libcudnn.so.9"}));
    EXPECT_TRUE(reports(inspect_on({pc("7.5")}, folder), ""));
}

}  // namespace
}  // namespace cudafit::test
