#include "compat/answers.hpp"
#include "core/compat/gpu_code.hpp"

namespace cudafit::test {
namespace {

// The desktop and server GPUs that this one target serves.
std::string served_by(std::string_view target) {
    std::string served;
    for (const int number : {75, 80, 86, 89, 90, 100, 103, 120, 121}) {
        if (compat::serves(parse_targets(target), Capability::from_number(number)))
            served += " " + std::to_string(number);
    }
    return served;
}

compat::Verdict code_on(const Needs& needs, std::string_view capability, std::string_view driver = "580.65.06") {
    const compat::Machine machine = driven_by(driver, gpu(capability));
    return compat::judge_code(needs, machine.gpus.front(), machine);
}

TEST(CompatTargets, MachineCodeServesItsMajorFromItsMinorOn) {
    EXPECT_EQ(served_by("sm_80"), " 80 86 89");
    EXPECT_EQ(served_by("sm_86"), " 86 89");
    EXPECT_EQ(served_by("sm_100"), " 100 103");
}

TEST(CompatTargets, AJetsonsMachineCodeServesNoDesktopGpu) {
    EXPECT_EQ(served_by("sm_87"), "");
    EXPECT_TRUE(compat::serves(parse_targets("sm_87"), {8, 7}));
}

TEST(CompatTargets, PtxServesEveryLaterGpu) { EXPECT_EQ(served_by("compute_86"), " 86 89 90 100 103 120 121"); }

TEST(CompatTargets, ASuffixNarrowsBothKindsToOneChipOrOneFamily) {
    EXPECT_EQ(served_by("sm_100a"), " 100");
    EXPECT_EQ(served_by("compute_90a"), " 90");
    EXPECT_EQ(served_by("sm_120f"), " 120 121");
    EXPECT_EQ(served_by("compute_100f"), " 100 103");
}

TEST(CompatTargets, TheNearestIsTheHighestThatRuns) {
    const std::vector<Capability> offered{{7, 5}, {8, 0}, {8, 6}, {8, 7}};
    EXPECT_EQ(compat::nearest_target(offered, {8, 9}), Capability::parse("8.6"));
    EXPECT_EQ(compat::nearest_target(offered, {8, 7}), Capability::parse("8.7"));
    EXPECT_FALSE(compat::nearest_target(offered, {9, 0}));
}

TEST(CompatCode, AGpuWithoutCodeIsTooOldOrTooNewByItsNumber) {
    const Needs needs = built_with({12, 8}, "sm_75 sm_80");
    EXPECT_TRUE(answers(code_on(needs, "8.9"), "yes"));
    EXPECT_TRUE(answers(code_on(needs, "7.0"), "no[gpu-too-old-for-build]", {"app", "7.5 8.0", "capability 7.0"}));
    EXPECT_TRUE(answers(code_on(needs, "9.0"), "no[gpu-too-new-for-build]"));
    EXPECT_TRUE(answers(code_on(built_with({12, 8}, "sm_120 compute_120"), "10.0"), "no[gpu-too-old-for-build]"));
}

TEST(CompatCode, PtxIsCompiledAtLoadByADriverThatReadsIt) {
    const Needs needs = built_with({12, 2}, "sm_80 compute_80");
    EXPECT_TRUE(answers(code_on(needs, "9.0", "535.54.03"), "degraded[compiled-at-load]"));
    EXPECT_TRUE(answers(code_on(needs, "9.0", "530.30.02"), "no[ptx-too-new-for-driver] 535.54.03", {"530.30.02"}));
    EXPECT_TRUE(answers(code_on(needs, "8.0", "530.30.02"), "yes"));
    // 12.5 and 12.6 write the same PTX.
    EXPECT_TRUE(answers(code_on(built_with({12, 6}, "compute_80"), "9.0", "555.42.02"), "degraded[compiled-at-load]"));
}

TEST(CompatCode, AFrameworksLibrariesMustKnowTheGpu) {
    Needs needs = built_with({11, 0}, "sm_75 compute_75");
    needs.libraries = Version{11, 0};
    EXPECT_TRUE(answers(code_on(needs, "8.0"), "degraded[compiled-at-load]"));
    EXPECT_TRUE(answers(code_on(needs, "9.0"), "no[gpu-too-new-for-build]"));
    needs.libraries = Version{11, 8};
    EXPECT_TRUE(answers(code_on(needs, "9.0"), "degraded[compiled-at-load]"));
}

TEST(CompatCode, ASmallGapDegradesIt) {
    const Needs needs{.subject = "app",
                      .code = {.groups = {{.targets = parse_targets("sm_80"), .containers = 9},
                                          {.targets = parse_targets("sm_86")}}}};
    EXPECT_TRUE(answers(code_on(needs, "8.0"), "degraded[gpu-too-old-for-build]"));
    EXPECT_TRUE(answers(code_on(needs, "8.6"), "yes"));
}

TEST(CompatCode, UnknownCodeIsRefusedOnlyByACudaThatDroppedTheGpu) {
    EXPECT_TRUE(answers(code_on(built_with({13, 0}), "7.0"), "no[gpu-too-old-for-build] 12.9"));
    EXPECT_TRUE(answers(code_on(built_with({12, 9}), "7.0"), "unknown"));
    EXPECT_TRUE(answers(code_on({}, "7.0"), "unknown"));
}

TEST(CompatCode, AFifthOfTunedKernelsKeepsAFileOfUseWithoutItsPortableOnes) {
    const auto with_portable = [](int containers) {
        return Needs{.subject = "app",
                     .code = {.groups = {{.targets = parse_targets("sm_70 sm_80"), .containers = containers},
                                         {.targets = parse_targets("sm_90a")}}}};
    };
    EXPECT_TRUE(answers(code_on(with_portable(4), "9.0"), "degraded[gpu-too-new-for-build]"));
    EXPECT_TRUE(answers(code_on(with_portable(5), "9.0"), "no[gpu-too-new-for-build]"));
}

}  // namespace
}  // namespace cudafit::test
