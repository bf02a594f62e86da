#include "core/compat/runtime.hpp"

#include <gtest/gtest.h>

#include "core/base/lists.hpp"
#include "core/compat/requirements.hpp"

namespace cudafit::compat {
namespace {

std::string told(const Verdict& verdict) {
    if (verdict.refused()) return "no[" + name_of(verdict.id) + "]";
    return verdict.degraded() ? "degraded[" + name_of(verdict.id) + "]" : "";
}

TEST(GpuFeatures, BeginAtTheirCapability) {
    const auto& bf16 = *find_by(catalog::gpu_features(), &catalog::GpuFeature::name, "bf16");
    EXPECT_EQ(told(judge_feature(bf16, {.capability = Capability{7, 5}})), "degraded[gpu-lacks-feature]");
    EXPECT_EQ(judge_feature(bf16, {.capability = Capability{8, 0}}).answer, Answer::yes);
    EXPECT_EQ(judge_feature(bf16, {}).answer, Answer::unknown);
}

TEST(Presence, IsDeniedOnlyOfAnEnvironmentThatWasReadWhole) {
    const python::Requirement sympy{.name = "sympy"};
    EXPECT_EQ(told(judge_presence("torch", sympy, {.packages_complete = true})), "no[python-package-missing]");
    EXPECT_EQ(judge_presence("torch", sympy, {}).answer, Answer::unknown);
}

}  // namespace
}  // namespace cudafit::compat
