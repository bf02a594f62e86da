#include "core/compat/driver.hpp"

#include "compat/answers.hpp"

namespace cudafit::test {
namespace {

compat::Verdict runs_on(const Version& cuda, const compat::Machine& machine) {
    return compat::judge_driver(built_with(cuda), machine);
}

compat::Verdict branch_for(std::string_view capability, std::string_view driver, std::string_view more_facts = "") {
    return compat::judge_branch(machine_with({gpu(capability), driver_numbered(driver), more_facts}));
}

TEST(CompatDriver, ANewerDriverRunsAnyOlderCuda) {
    EXPECT_TRUE(answers(runs_on({12, 4}, driven_by("550.54.14")), "yes"));
    EXPECT_TRUE(answers(runs_on({11, 8}, driven_by("525.60.13")), "yes"));
    EXPECT_TRUE(answers(runs_on({8, 0}, driven_by("580.65.06")), "yes"));
}

TEST(CompatDriver, FromCuda11ADriverOfTheSameMajorWillDo) {
    EXPECT_TRUE(answers(runs_on({12, 5}, driven_by("550.54.14")), "degraded[minor-version-compatibility] 555.42.02",
                        {"12.5", "550.54.14"}));
    EXPECT_TRUE(answers(runs_on({11, 8}, driven_by("450.80.02")), "degraded[minor-version-compatibility] 520.61.05"));
    EXPECT_TRUE(answers(runs_on({10, 2}, driven_by("418.39")), "no[driver-too-old] 440.33"));
    EXPECT_TRUE(compat::fully_supports(driven_by("550.54.14"), {12, 4, 1}));
    EXPECT_FALSE(compat::fully_supports(driven_by("550.54.14"), {12, 5}));
}

TEST(CompatDriver, ANewerMajorNeedsItsFloor) {
    EXPECT_TRUE(answers(runs_on({11, 8}, driven_by("440.33")), "no[driver-too-old] 450.80.02", {"app", "440.33"}));
    EXPECT_TRUE(answers(runs_on({12, 8}, driven_by("520.61.05")), "no[driver-too-old] 525.60.13"));
    EXPECT_TRUE(answers(runs_on({13, 0}, driven_by("575.51.03")), "no[driver-too-old] 580.65.06"));
    EXPECT_TRUE(answers(runs_on({12, 8}, driven_by("522.06", windows_version("10"))), "no[driver-too-old] 527.41"));
}

TEST(CompatDriver, TheCudaThatItReportsOutranksItsNumber) {
    EXPECT_TRUE(answers(runs_on({12, 0}, machine_with({working_driver("525.60.11", "12.0")})), "yes"));
    EXPECT_TRUE(answers(runs_on({12, 1}, machine_with({working_driver("525.60.11", "12.0")})),
                        "degraded[minor-version-compatibility] 530.30.02"));
    EXPECT_TRUE(answers(runs_on({12, 4}, machine_with({working_driver("470.256.02", "12.4")})), "yes"));
}

TEST(CompatDriver, WhatIsUnknownLimitsNothing) {
    EXPECT_TRUE(answers(runs_on({13, 0}, machine_with({})), "unknown"));
    EXPECT_TRUE(answers(compat::judge_driver({}, driven_by("418.39")), "unknown"));
    EXPECT_TRUE(answers(runs_on({13, 0}, driven_by("418.39", R"("driver": {"state": "absent"})")), "unknown"));
}

TEST(CompatDriver, DriversAndCudasBeyondTheTablesAreStillJudged) {
    EXPECT_TRUE(answers(runs_on({8, 0}, driven_by("340.108")), "no[driver-too-old] 367.48"));
    EXPECT_TRUE(answers(runs_on({13, 0}, driven_by("999.10")), "yes"));
    EXPECT_TRUE(answers(runs_on({99, 0}, driven_by("580.65.06")), "no[driver-too-old]", {"CUDA 99.0"}));
}

TEST(CompatDriver, ZstdNeedsTheDriverOfCuda12Point4) {
    Needs packed = built_with({12, 8}, "sm_86");
    packed.code.zstd = true;
    EXPECT_TRUE(answers(compat::judge_driver(packed, driven_by("545.23.06")), "no[driver-too-old] 550.54.14"));
    EXPECT_FALSE(compat::judge_driver(packed, driven_by("550.54.14")).refused());
    EXPECT_EQ(compat::lowest_driver_for(packed, Os::linux), Version::parse("550.54.14"));
}

TEST(CompatDriver, TheLowestDriverRisesWherePtxMustBeCompiled) {
    const Needs needs = built_with({12, 2}, "sm_80 compute_80");
    EXPECT_EQ(compat::lowest_driver_for(needs, Os::linux), Version::parse("525.60.13"));
    EXPECT_EQ(compat::lowest_driver_for(needs, Os::linux, Capability{8, 9}), Version::parse("525.60.13"));
    EXPECT_EQ(compat::lowest_driver_for(needs, Os::linux, Capability{9, 0}), Version::parse("535.54.03"));
    EXPECT_EQ(compat::lowest_driver_for(needs, Os::windows, Capability{9, 0}), Version::parse("536.25"));
    EXPECT_FALSE(compat::lowest_driver_for({}, Os::linux));
}

TEST(CompatDriver, ForwardCompatibilityShowsInACudaThatTheBranchLacks) {
    const compat::Machine forwarded = machine_with({working_driver("470.256.02", "12.4")});
    EXPECT_TRUE(answers(compat::judge_forward_compatibility(forwarded), "degraded[forward-compat-in-use]",
                        {"470.256.02", "12.4", "LD_LIBRARY_PATH"}));
    EXPECT_TRUE(
        answers(compat::judge_forward_compatibility(machine_with({working_driver("470.256.02", "11.4")})), "yes"));
    EXPECT_TRUE(answers(
        compat::judge_forward_compatibility(machine_with({gpu("8.7"), working_driver("540.4.0", "12.6")})), "yes"));
    EXPECT_TRUE(compat::reaches_driver(forwarded, {550, 54, 14}));
    EXPECT_FALSE(compat::reaches_driver(forwarded, {555, 42, 2}));
}

TEST(CompatDriver, ADriverTypedInPartReachesItsWholeBranch) {
    EXPECT_TRUE(compat::reaches_driver(driven_by("580"), {580, 65, 6}));
    EXPECT_FALSE(compat::reaches_driver(driven_by("580.65.05"), {580, 65, 6}));
    EXPECT_TRUE(compat::reaches_driver(driven_by("560.76", windows_version("10")), {580, 65, 6}));
}

TEST(CompatBranch, EachGenerationHasAFirstAndALastBranch) {
    EXPECT_TRUE(answers(branch_for("12.0", "565.77"), "no[driver-too-old] 570", {"565.77"}));
    EXPECT_TRUE(answers(branch_for("12.0", "570.26"), "yes"));
    EXPECT_TRUE(answers(branch_for("7.0", "580.178.04"), "yes"));
    EXPECT_TRUE(answers(branch_for("7.0", "590.44.01"), "no[driver-too-new-for-gpu] 580", {"590.44.01"}));
    EXPECT_TRUE(answers(branch_for("3.5", "495.29.05"), "no[driver-too-new-for-gpu] 470"));
    EXPECT_TRUE(answers(branch_for("2.1", "410.48"), "no[driver-too-new-for-gpu] 390"));
}

TEST(CompatBranch, ALongLivedBranchRunsOnIntoTheNextNumbers) {
    EXPECT_TRUE(answers(branch_for("3.5", "475.14", windows_version("10")), "yes"));
    EXPECT_TRUE(answers(branch_for("2.1", "391.35", windows_version("10")), "yes"));
}

TEST(CompatBranch, TheSystemHasBranchesOfItsOwn) {
    EXPECT_TRUE(answers(branch_for("7.5", "472.12", R"("system": {"os": "wsl2"})"), "no[driver-too-old] 495"));
    EXPECT_TRUE(answers(branch_for("7.5", "496.04", windows_version("7")), "no[driver-too-new-for-gpu] 470"));
    EXPECT_TRUE(answers(branch_for("7.5", "475.14", windows_version("7")), "yes"));
}

TEST(CompatBranch, AWorkingGpuAJetsonAndAnUnknownDriverAreNotRefused) {
    EXPECT_TRUE(answers(compat::judge_branch(driven_by("590.44.01", working_gpu("6.1"))), "yes"));
    EXPECT_TRUE(answers(branch_for("8.7", "35.4.1"), "unknown"));
    EXPECT_TRUE(compat::judge_branch(machine_with({gpu("2.1"), driver_numbered("396.26")})).refused());
    EXPECT_TRUE(answers(compat::judge_branch(machine_with({gpu("6.1")})), "unknown"));
}

TEST(CompatBranch, GpusFarApartHaveNoDriverInCommon) {
    EXPECT_TRUE(answers(branch_for("3.5", "550.54.14", gpu("8.9")), "no[driver-missing] 470", {"520", "470"}));
    EXPECT_TRUE(answers(branch_for("3.5", "470.256.02", gpu("8.6")), "yes"));
    EXPECT_EQ(compat::first_driver_branch(machine_with({gpu("3.5"), gpu("8.9")})), 520);
}

}  // namespace
}  // namespace cudafit::test
