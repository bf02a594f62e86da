#include "core/compat/gpu_code.hpp"

#include <gtest/gtest.h>

namespace cudafit::compat {
namespace {

// The groups below are those of the real files named, without their kernel-less containers.
GpuCode code_with(const std::vector<std::pair<int, std::string>>& groups) {
    GpuCode code;
    for (const auto& [containers, targets] : groups) {
        code.groups.push_back({parse_targets(targets), Version{9, 1}, containers});
    }
    return code;
}

Fit::Kind fit_kind(const GpuCode& code, int capability) {
    return fit_of(code, Capability::from_number(capability), Version{9, 0}).kind;
}

TEST(GpuCodeFit, OldTorchIsRefusedWhereOnlyItsStaticLibrariesRun) {
    const GpuCode torch = code_with({{358, "37 50 60 70 75"},
                                     {273, "35 50 60 61 70 75"},
                                     {94, "35 50 60 70 75"},
                                     {84, "37 50 60 70"},
                                     {55, "35"},
                                     {19, "70"},
                                     {13, "50 60 61"}});
    EXPECT_TRUE(fit_of(torch, {3, 5}).refused);
    EXPECT_TRUE(fit_of(torch, {3, 5}).gpu_is_older);
    EXPECT_EQ(fit_kind(torch, 37), Fit::Kind::native);
    EXPECT_FALSE(fit_of(torch, {8, 0}).gpu_is_older);
    EXPECT_EQ(built_for(torch), parse_targets("37 50 60 70 75"));
}

TEST(GpuCodeFit, ExtraTargetsOfAFewFilesAreNotListed) {
    const GpuCode torch =
        code_with({{384, "75 80 86 90 100 120"}, {59, "75 80 86 90 100 103a 120"}, {1, "75 80 86 89 90 100 120"}});
    EXPECT_EQ(built_for(torch), parse_targets("75 80 86 90 100 120"));
    EXPECT_EQ(fit_kind(torch, 89), Fit::Kind::native);
    EXPECT_EQ(fit_kind(torch, 110), Fit::Kind::none);
}

TEST(GpuCodeFit, LeftoversForADroppedGpuDoNotCount) {
    const GpuCode cudnn = code_with({{294, "75 80 86 90 100 120"}, {55, "75"}, {50, "90a"}, {2, "70"}});
    EXPECT_EQ(fit_kind(cudnn, 70), Fit::Kind::none);
    EXPECT_EQ(fit_kind(cudnn, 75), Fit::Kind::native);
}

TEST(GpuCodeFit, KernelsChosenAtRunTimeNeedNotServeEveryGpu) {
    const GpuCode cublas = code_with({{868, "90a 120f"},
                                      {273, "90a"},
                                      {225, "80 89 90a 120f"},
                                      {99, "75 80 86 90 100 120"},
                                      {34, "75"},
                                      {28, "80"},
                                      {176, "100 120 compute_120"}});
    for (const int gpu : {75, 86, 90, 100, 121}) EXPECT_EQ(fit_kind(cublas, gpu), Fit::Kind::native) << gpu;
}

TEST(GpuCodeFit, NewPtxDoesNotMatterWhereThereIsMachineCode) {
    const GpuCode ops = code_with({{22, "75 80 90a 100f 120f compute_121"}});
    EXPECT_EQ(fit_kind(ops, 90), Fit::Kind::native);
    EXPECT_EQ(fit_kind(ops, 130), Fit::Kind::ptx_too_new);
    EXPECT_EQ(fit_of(ops, {13, 0}).kind, Fit::Kind::compiled_at_load);
}

TEST(GpuCodeFit, OneSourceFileLeftBehindIsAPartialFit) {
    const Fit fit = fit_of(code_with({{1, "80 90"}, {1, "80"}}), {9, 0});
    EXPECT_EQ(fit.kind, Fit::Kind::partly);
    EXPECT_FALSE(fit.refused);
    EXPECT_EQ(fit.unserved, 1);
}

TEST(GpuCodeFit, APortableStaticLibraryDoesNotRescueABuildForOneGpu) {
    EXPECT_TRUE(fit_of(code_with({{300, "86"}, {10, "50 60 70 80 90"}}), {7, 5}).refused);
}

TEST(GpuCodeFit, OneWiderContainerDoesNotSpeakForPaddle) {
    const GpuCode phi = code_with({{665, "61 70 75 80 86"}, {1, "35 50 52 60 61 70 90"}});
    EXPECT_EQ(built_for(phi), parse_targets("61 70 75 80 86"));
    EXPECT_EQ(fit_kind(phi, 86), Fit::Kind::native);
    EXPECT_EQ(fit_kind(phi, 90), Fit::Kind::none);
}

TEST(GpuCodeFit, AlternativesForDifferentGpusAreNotRefused) {
    const GpuCode attention = code_with({{40, "80"}, {200, "90a"}});
    EXPECT_FALSE(fit_of(attention, {8, 6}).refused);
    EXPECT_TRUE(fit_of(attention, {12, 0}).refused);
}

}  // namespace
}  // namespace cudafit::compat
