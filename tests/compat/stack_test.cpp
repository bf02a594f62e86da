#include "core/compat/stack.hpp"

#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/model/snapshot.hpp"
#include "support/snapshots.hpp"

namespace cudafit::test {
namespace {

// "jax:numpy>=2 plugin:cudnn>=9.8?"; the mark is for an optional one.
std::string demands_among(Texts packages) {
    const Snapshot snapshot = snapshot_of({pc(), environment(packages)});
    const compat::Stack stack(*snapshot.main_environment(), snapshot.host.system);
    return join(mapped(stack.demands(),
                       [](const compat::Demand& demand) {
                           return demand.by->name + ":" + demand.requirement.text() + (demand.optional ? "?" : "");
                       }),
                " ");
}

TEST(Stack, HoldsWhatIsBuiltOnTheGpuAndWhatThatNeeds) {
    const Snapshot snapshot =
        snapshot_of({pc(), environment({package("torch", "2.6.0", needing({"sympy"})),
                                        package("sympy", "1.13", needing({"mpmath"})), package("mpmath", "1.3"),
                                        package("trainer", "1", needing({"torch", "tqdm"})), package("tqdm", "4"),
                                        package("flask", "3", needing({"tqdm"}))})});
    const compat::Stack stack(*snapshot.main_environment(), snapshot.host.system);
    EXPECT_EQ(mapped(stack.tops(), &Package::name), (std::vector<std::string>{"torch", "trainer"}));
    EXPECT_TRUE(stack.contains("mpmath") && stack.contains("tqdm"));
    EXPECT_FALSE(stack.contains("flask"));
}

TEST(Stack, AnExtraThatAnotherPackageNamesIsBinding) {
    EXPECT_EQ(demands_among({package("app", "1", needing({"lib[Fast_Path]"})),
                             package("lib", "1",
                                     needing({"speed>=2; extra == 'fast-path'", "lint; extra == 'dev'",
                                              "win; extra == 'fast-path' and os_name == 'nt'"}))}),
              "app:lib[Fast_Path] lib:speed>=2");
}

TEST(Stack, AnInstalledNvidiaWheelBindsThroughAnyExtraThatNamesIt) {
    const std::string plugin =
        package("jax-cuda12-plugin", "0.6.2",
                needing({"nvidia-cudnn-cu12>=9.8; extra == 'with-cuda'", "nvidia-nccl-cu12; extra == 'with-cuda'"}));
    EXPECT_EQ(demands_among({plugin, package("nvidia-cudnn-cu12", "9.1.0.70")}),
              "jax-cuda12-plugin:nvidia-cudnn-cu12>=9.8?");
    EXPECT_EQ(demands_among({plugin}), "");
    EXPECT_EQ(
        demands_among(
            {package("cupy", "14", needing({"nvidia-cublas==12.*; extra == 'a'", "nvidia-cublas==13.*; extra == 'b'"})),
             package("nvidia-cublas", "13.1")}),
        "cupy:nvidia-cublas==13.*?");
}

TEST(Stack, AnyOtherExtraCountsOnlyIfItIsAllThereAndMostlyFits) {
    const std::string vllm = package(
        "vllm", "0.8",
        needing({"a>=1; extra == 'audio'", "b>=1; extra == 'audio'", "c>=2; extra == 'audio'", "a<1; extra == 'ci'"}));
    EXPECT_EQ(demands_among({vllm, package("a", "1"), package("b", "1"), package("c", "1")}),
              "vllm:a>=1? vllm:b>=1? vllm:c>=2?");
    EXPECT_EQ(demands_among({vllm, package("a", "1"), package("c", "1")}), "");
}

}  // namespace
}  // namespace cudafit::test
