#include "core/check/diagnose.hpp"
#include "core/model/snapshot.hpp"
#include "support/snapshots.hpp"

namespace cudafit::test {
namespace {

constexpr const char* allocator = "PYTORCH_CUDA_ALLOC_CONF";

std::string only_torch(const char* version = "2.6.0") { return environment({gpu_package("torch", version, "12.4")}); }
std::string only_jax() { return environment({package("jax", "0.4.38")}); }

// What the fix sets it to.
std::string corrected(const char* name, const char* value, const std::string& packages) {
    const Diagnosis diagnosis = check::diagnose(snapshot_of({pc(), variable(name, value), packages}));
    return actions_of<ChangeVariable>(diagnosis.findings.at(0).fixes.at(0).actions).at(0).value.value_or("(unset)");
}

TEST(SettingRules, AValueIsJudgedByTheReleaseThatReadsIt) {
    const std::string segments = variable(allocator, "expandable_segments:True");
    EXPECT_TRUE(raises({pc(), segments, only_torch("2.0.1")}, "error[variable-invalid] PYTORCH_CUDA_ALLOC_CONF"));
    EXPECT_TRUE(raises_nothing({pc(), segments, only_torch()}));
    EXPECT_TRUE(raises_nothing({pc(), variable(allocator, "nonsense"), only_jax()}));
}

TEST(SettingRules, TheFixKeepsWhatWasMeant) {
    EXPECT_EQ(corrected(allocator, "expandable_segments:true", only_torch()), "expandable_segments:True");
    EXPECT_EQ(corrected(allocator, "max_split_size_mb=128", only_torch()), "max_split_size_mb:128");
    EXPECT_EQ(corrected(allocator, "max_split_size_mb：128", only_torch()), "max_split_size_mb:128");
    EXPECT_EQ(corrected(allocator, "max_split_size_mb:128,turbo:1", only_torch()), "max_split_size_mb:128");
    EXPECT_EQ(corrected(allocator, "expandable_segments:1", only_torch()), "expandable_segments:True");
    EXPECT_EQ(corrected(allocator, "max_split_size_mb:16", only_torch()), "max_split_size_mb:21");
    EXPECT_EQ(corrected(allocator, "max_split_size_mb:1", only_torch()), "max_split_size_mb:21");
    EXPECT_EQ(corrected(allocator, "turbo", only_torch()), "(unset)");
    EXPECT_EQ(corrected("JAX_PLATFORMS", "gpu", only_jax()), "cuda");
}

TEST(SettingRules, KeepingAFrameworkOnTheCpuIsAWarning) {
    EXPECT_TRUE(raises({pc(), variable("JAX_PLATFORMS", "cpu"), only_jax()}, "warning[devices-hidden] JAX_PLATFORMS"));
    EXPECT_TRUE(raises_nothing({pc(), variable("JAX_PLATFORMS", "cuda,cpu"), only_jax()}));
}

TEST(SettingRules, TorchLogsTakesAnyInstalledModule) {
    const std::string logs = variable("TORCH_LOGS", "+dynamo,my_model");
    EXPECT_TRUE(raises({pc(), logs, only_torch()}, "error[variable-invalid] TORCH_LOGS", {"my_model"}));
    EXPECT_TRUE(
        raises_nothing({pc(), logs, environment({gpu_package("torch", "2.6.0", "12.4"), package("my-model", "1")})}));
}

}  // namespace
}  // namespace cudafit::test
