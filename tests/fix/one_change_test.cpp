#include <gmock/gmock.h>

#include "core/base/lists.hpp"
#include "core/compat/gpu_code.hpp"
#include "core/fix/combine.hpp"
#include "core/fix/proposals.hpp"
#include "core/fix/simulate.hpp"
#include "machines.hpp"

namespace cudafit::fix {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

Package ordinary(std::string name, std::string version, std::vector<std::string> requirements = {}) {
    return {.name = std::move(name), .version = std::move(version), .requirements = std::move(requirements)};
}

Package for_numpy_1(std::string name, std::string version) {
    Package package = ordinary(std::move(name), std::move(version), {"numpy>=1.26"});
    package.numpy_abi = 1;
    return package;
}

Snapshot with_driver(Snapshot snapshot, const Version& driver) {
    snapshot.host.driver.version = driver;
    return snapshot;
}

std::string steps_of(const std::vector<Action>& actions) { return printed({.actions = actions}); }

std::vector<std::string> faults_in(const Snapshot& snapshot) {
    return mapped(findings_with_fixes(snapshot),
                  [](const Finding& finding) { return std::string(name_of(finding.id)) + " " + finding.subject; });
}

// The first finding's first fix, which must be the only change of packages on offer, the one that `fix` makes, and
// leave no fault.
std::string the_change(const Snapshot& snapshot) {
    const auto findings = findings_with_fixes(snapshot);
    const Fix fix = findings.at(0).fixes.at(0);
    for (const Finding& finding : findings) EXPECT_EQ(steps_of(finding.fixes.at(0).actions), steps_of(fix.actions));
    EXPECT_EQ(fix.proof, Proof::proved) << printed(fix);
    EXPECT_THAT(faults_in(simulate(snapshot, fix.actions)), IsEmpty()) << printed(fix);
    EXPECT_EQ(steps_of(combine_fixes(snapshot).plan.actions()), steps_of(fix.actions));
    return steps_of(fix.actions);
}

std::vector<Package> vllm_beside(Package torch, std::string vision = "0.21.0") {
    Package vllm =
        cuda_build("vllm", "0.8.5.post1", {12, 4},
                   {"torch==2.6.0", "torchvision==0.21.0", "xformers==0.0.29.post2", "transformers>=4.51.1"});
    const std::string pin = "torch==" + std::string(vision == "0.21.0" ? "2.6.0" : torch.version);
    const Version cuda = vision == "0.21.0" ? Version{12, 4} : *torch.cuda;
    return {std::move(torch), cuda_build("torchvision", std::move(vision), cuda, {pin}),
            cuda_build("xformers", "0.0.29.post2", {12, 4}, {"torch==2.6.0"}), ordinary("transformers", "4.51.3"),
            vllm};
}

TEST(OneChange, ANewCardGetsTheVllmWhoseTorchServesIt) {
    EXPECT_EQ(the_change(machine_with({12, 0}, vllm_beside(cuda_build("torch", "2.6.0", {12, 4})))),
              "python -m pip install torch==2.8.0 torchaudio==2.8.0 torchvision==0.23.0 xformers==0.0.32.post1 "
              "vllm==0.10.2 'transformers>=4.55.2,<5'");
}

TEST(OneChange, AnOldDriverGetsTheLastVllmForItsCuda) {
    const Snapshot snapshot = machine_with(
        {8, 9}, {cuda_build("torch", "2.11.0", {13, 0}), cuda_build("vllm", "0.20.2", {13, 0}, {"torch==2.11.0"})});
    EXPECT_THAT(the_change(snapshot), AllOf(HasSubstr("vllm==0.19.1"), HasSubstr("torch==2.10.0")));
}

TEST(OneChange, ARaisedTorchGoesBackToWhatVllmNames) {
    EXPECT_EQ(the_change(machine_with({8, 6}, vllm_beside(cuda_build("torch", "2.7.0", {12, 6})))),
              "python -m pip install torch==2.6.0");
    EXPECT_EQ(the_change(machine_with({8, 6}, vllm_beside(cuda_build("torch", "2.7.0", {12, 6}), "0.22.0"))),
              "python -m pip install torch==2.6.0 torchvision==0.21.0");
}

TEST(OneChange, VllmFollowsARaisedTorchIfItsOwnLacksTheCard) {
    Package torch = cuda_build("torch", "2.7.0+cu128", {12, 8});
    torch.targets = parse_targets("9.0 12.0");
    EXPECT_THAT(the_change(machine_with({12, 0}, vllm_beside(torch))),
                AllOf(HasSubstr("vllm==0.9.2"), Not(HasSubstr(" torch=="))));
}

TEST(OneChange, XformersIsReplacedWithTorchAtTheSameVersion) {
    for (const Package& xformers : {cuda_build("xformers", "0.0.29.post3", {12, 4}, {"torch==2.6.0"}),
                                    ordinary("xformers", "0.0.29.post3", {"torch==2.6.0"})}) {
        const Snapshot snapshot = machine_with({7, 5}, {cuda_build("torch", "2.6.0", {12, 4}), xformers});
        EXPECT_EQ(the_change(with_driver(snapshot, {470, 256, 2})),
                  "python -m pip uninstall -y torch xformers\npython -m pip install torch==2.6.0+cu118 "
                  "xformers==0.0.29.post3 --index-url https://download.pytorch.org/whl/cu118");
    }
}

TEST(OneChange, APluginLeftBehindKeepsItsCuda) {
    const Snapshot snapshot = machine_with({8, 6}, {ordinary("jax", "0.8.0"), ordinary("jaxlib", "0.8.0"),
                                                    cuda_build("jax-cuda12-plugin", "0.4.38", {12, 3})});
    EXPECT_THAT(the_change(with_driver(snapshot, {580, 95})), HasSubstr("jax[cuda12]==0.8.0"));
}

TEST(OneChange, JaxAloneGoesBackToItsPartsUnlessItIsNeeded) {
    std::vector packages{ordinary("jax", "0.10.2", {"jaxlib>=0.10.1,<=0.10.2"}), ordinary("jaxlib", "0.4.38"),
                         cuda_build("jax-cuda12-plugin", "0.4.38", {12, 3})};
    EXPECT_THAT(the_change(machine_with({8, 6}, packages)), HasSubstr("install jax==0.4.38"));
    packages.push_back(ordinary("flax", "0.12.5", {"jax>=0.8"}));
    EXPECT_THAT(the_change(machine_with({8, 6}, packages)), HasSubstr("jax[cuda12]==0.10.2"));
}

TEST(OneChange, AnOlderTensorflowLowersItsOwnParts) {
    Package tensorflow = cuda_build("tensorflow", "2.19.0", {12, 5}, {"ml-dtypes>=0.5.1,<1"});
    tensorflow.targets = parse_targets("6.0 7.0");
    const Snapshot snapshot =
        machine_with({5, 0}, {tensorflow, ordinary("ml-dtypes", "0.7.0", {"numpy>=2"}), ordinary("numpy", "2.1.3")});
    EXPECT_THAT(the_change(snapshot), AllOf(HasSubstr("tensorflow[and-cuda]==2.16.2"), Not(HasSubstr("venv"))));
}

TEST(OneChange, TheNewestCusparseTakesItsLinkerAlong) {
    const Snapshot snapshot =
        machine_with({8, 6}, {ordinary("nvidia-cusolver-cu12", "11.6.3.83", {"nvidia-cusparse-cu12"}),
                              ordinary("nvidia-nvjitlink-cu12", "12.5.82")});
    EXPECT_EQ(the_change(snapshot), "python -m pip install nvidia-cusparse-cu12 'nvidia-nvjitlink-cu12>=12.9'");
}

TEST(OneChange, OnePackageThatHoldsSeveralBackIsTheOneToMove) {
    const Snapshot snapshot =
        machine_with({8, 6}, {cuda_build("torch", "2.6.0", {12, 4}), ordinary("hub", "0.36.0"),
                              ordinary("old", "4.0", {"torch", "hub<1"}), ordinary("one", "2.0", {"torch", "hub>=1"}),
                              ordinary("two", "2.0", {"torch", "hub>=1.2"})});
    EXPECT_THAT(printed(findings_with_fixes(snapshot).at(0).fixes.at(0)),
                AllOf(HasSubstr("'old>4.0'"), Not(HasSubstr("one<"))));
}

TEST(OneChange, AnotherBuildOfOneReleaseLacksTheSameModule) {
    Snapshot snapshot = machine_with(
        {8, 6}, {{.name = "torch", .version = "2.6.0+cpu", .gpu_build = false}, ordinary("old", "1.0", {"torch"})});
    snapshot.software.environments.front().import_failures = {{.kind = ImportFailure::Kind::name_missing,
                                                               .module = "torch",
                                                               .name = "_six",
                                                               .importer = "old",
                                                               .provider = "torch",
                                                               .breaks = {"old"}}};
    EXPECT_THAT(printed(findings_with_fixes(snapshot).at(0).fixes.at(0)),
                AllOf(HasSubstr("torch==2.6.0"), HasSubstr("--upgrade")));
}

Package bitsandbytes_for(const std::vector<Version>& cudas) {
    Package package{.name = "bitsandbytes", .version = "0.49.0", .gpu_build = true};
    for (const Version& cuda : cudas) {
        const std::string digits = std::to_string(cuda.major() * 10 + cuda.minor());
        package.binaries.push_back({.path = "/env/bitsandbytes/libbitsandbytes_cuda" + digits + ".so",
                                    .role = package.binaries.empty() ? Binary::Role::own : Binary::Role::plugin,
                                    .code = compat::declared_code(parse_targets("8.9"), cuda),
                                    .cuda = cuda});
    }
    return package;
}

TEST(OneChange, TheTorchSwitchMendsBitsandbytesWithoutADriver) {
    Package bitsandbytes = bitsandbytes_for({{13, 0}, {12, 6}, {12, 8}});
    bitsandbytes.cuda = Version{13, 0};
    const Snapshot snapshot =
        with_driver(machine_with({8, 9}, {bitsandbytes, cuda_build("torch", "2.12.0", {13, 0})}), {550, 144, 3});
    EXPECT_THAT(the_change(snapshot), HasSubstr("torch==2.12.0+cu126"));
    EXPECT_THAT(faults_in(snapshot), testing::ElementsAre("driver-too-old torch"));
}

TEST(OneChange, AnExtensionThatLosesItsCudaIsNamed) {
    Package extension = cuda_build("pointops", "1.0", {12, 4});
    extension.built_for_torch = "2.6.0+cu124";
    const Snapshot snapshot =
        with_driver(machine_with({7, 5}, {extension, cuda_build("torch", "2.6.0", {12, 4})}), {470, 256, 2});
    const Finding first = findings_with_fixes(snapshot).at(0);
    EXPECT_EQ(first.subject, "torch");
    EXPECT_THAT(printed(first.fixes.at(0)), HasSubstr("install pointops again"));
    EXPECT_EQ(first.fixes.at(0).proof, Proof::unproved);
}

TEST(OneChange, ThePackageForNumpy1MovesWhereOthersUseNumpy) {
    const Package torch = cuda_build("torch", "2.6.0", {12, 4}, {"pandas"});
    const Package numpy = ordinary("numpy", "2.2.6");
    const Package pandas = for_numpy_1("pandas", "2.1.1");
    EXPECT_EQ(the_change(machine_with({8, 6}, {torch, numpy, pandas, ordinary("scipy", "1.15.0", {"numpy>=1.23"})})),
              "python -m pip install 'pandas>2.1.1' numpy==2.2.6");
    EXPECT_EQ(
        the_change(machine_with({8, 6}, {torch, numpy, pandas, ordinary("report", "1.0", {"pandas==2.1.1", "numpy"})})),
        "python -m pip install 'numpy<2'");
}

TEST(OneChange, NumpyGoesBackForSeveralPackagesUnlessOneNeedsIt) {
    std::vector<Package> packages{cuda_build("torch", "2.6.0", {12, 4}, {"pandas", "h5py"}), ordinary("numpy", "2.2.6"),
                                  for_numpy_1("pandas", "2.1.1"), for_numpy_1("h5py", "3.10.0")};
    EXPECT_EQ(the_change(machine_with({8, 6}, packages)), "python -m pip install 'numpy<2'");
    packages.push_back(ordinary("scipy", "1.17.0", {"numpy>=2"}));
    EXPECT_EQ(the_change(machine_with({8, 6}, packages)),
              "python -m pip install 'pandas>2.1.1' 'h5py>3.10.0' numpy==2.2.6");
}

Snapshot two_unrelated_faults() {
    return machine_with({8, 6}, {cuda_build("torch", "2.2.2", {12, 1}), ordinary("numpy", "2.2.6"),
                                 cuda_build("torchvision", "0.16.2", {12, 1}, {"torch==2.1.2"})});
}

TEST(OneChange, UnrelatedFaultsKeepTheirFindingsAndShareACommand) {
    EXPECT_THAT(the_change(two_unrelated_faults()), AllOf(HasSubstr("torchvision==0.17.2"), HasSubstr("numpy<2")));
    const auto findings = findings_with_fixes(two_unrelated_faults());
    EXPECT_FALSE(findings.at(0).fixes.at(0).repeats);
    EXPECT_TRUE(findings.at(1).fixes.at(0).repeats);
}

TEST(OneChange, OnlyTheChosenFindingsAreMended) {
    const Combination chosen = combine_fixes(two_unrelated_faults(), {.only = {FindingId::companion_version_mismatch}});
    EXPECT_EQ(steps_of(chosen.plan.actions()), "python -m pip install torchvision==0.17.2");
    EXPECT_THAT(chosen.by_hand, IsEmpty());
}

TEST(OneChange, WhatIsUnprovedIsSkippedAndReported) {
    const Package extension{.name = "pointops", .version = "1.0", .built_for_torch = "2.6.0+cu124"};
    const Snapshot snapshot = machine_with({12, 0}, {cuda_build("torch", "2.6.0", {12, 4}), extension});
    EXPECT_THAT(combine_fixes(snapshot).plan.packages, Not(IsEmpty()));
    const Combination careful = combine_fixes(snapshot, {.proved_only = true});
    EXPECT_THAT(careful.plan.packages, IsEmpty());
    EXPECT_EQ(careful.skipped.at(0).subject, "torch");
}

TEST(OneChange, TorchMovesOnWhereItsCudnnIsTooOldForJax) {
    const Snapshot snapshot = machine_with(
        {8, 6},
        {ordinary("jax", "0.8.0", {"jaxlib==0.8.0"}), ordinary("jaxlib", "0.8.0"),
         cuda_build("jax-cuda12-plugin", "0.8.0", {12, 1}, {R"(nvidia-cudnn-cu12>=9.8,<10; extra == "with-cuda")"}),
         ordinary("nvidia-cudnn-cu12", "9.1.0.70"),
         cuda_build("torch", "2.6.0", {12, 4}, {"nvidia-cudnn-cu12==9.1.0.70"})});
    EXPECT_EQ(the_change(snapshot), "python -m pip install torch==2.8.0 'jax[cuda12]==0.8.0'");
}

TEST(OneChange, TorchMovesOnWhereItsCudnnIsTooOldForTensorFlow) {
    const Snapshot snapshot = machine_with(
        {8, 6}, {cuda_build("tensorflow", "2.19.0", {12, 5}, {R"(nvidia-cudnn-cu12==9.3.0.75; extra == "and-cuda")"}),
                 ordinary("nvidia-cudnn-cu12", "9.1.0.70"),
                 cuda_build("torch", "2.6.0", {12, 4}, {"nvidia-cudnn-cu12==9.1.0.70"})});
    EXPECT_THAT(the_change(snapshot), testing::HasSubstr("pip install torch==2.6.0+cu126"));
}

// The command for these requirements, once all that stays is a constraint.
std::string constrained(const Snapshot& snapshot, const std::string& name, const std::string& versions) {
    std::vector<Action> actions{InstallPackages{{"/env", "python"}, {{.name = name, .requirement = name + versions}}}};
    narrow_requirements(snapshot, actions);
    return steps_of(actions);
}

TEST(Constraints, CudnnStaysWithinWhatTheCardRuns) {
    const std::vector packages{cuda_build("onnxruntime-gpu", "1.22.0", {12, 2})};
    EXPECT_THAT(constrained(machine_with({6, 1}, packages), "nvidia-cudnn-cu12", "~=9.0"), EndsWith("~=9.0,<9.11'"));
    EXPECT_THAT(constrained(machine_with({6, 1}, packages), "nvidia-cudnn-cu12", ""), EndsWith("cu12<9.11'"));
    EXPECT_THAT(constrained(machine_with({8, 6}, packages), "nvidia-cudnn-cu12", "~=9.0"), EndsWith("~=9.0'"));
}

TEST(Constraints, TheFrameworkAndNumpyAreNotDraggedAlong) {
    const Snapshot snapshot =
        machine_with({8, 6}, {cuda_build("torch", "2.6.0+cu124", {12, 4}), ordinary("numpy", "1.26.4"),
                              ordinary("accelerate", "0.20.0", {"torch", "numpy"}), ordinary("six", "1.0")});
    EXPECT_THAT(constrained(snapshot, "accelerate", ">=1"), EndsWith("'accelerate>=1' torch==2.6.0 numpy==1.26.4"));
    EXPECT_THAT(constrained(snapshot, "six", ">=1.16"), EndsWith("'six>=1.16'"));
}

TEST(Constraints, APackageThatLimitsASharedDependencyIsNamedIfTheInstallerCanTakeIt) {
    const auto beside = [](Package datasets) {
        return constrained(machine_with({8, 6}, {ordinary("transformers", "4.40.0", {"hub"}), ordinary("hub", "0.30"),
                                                 std::move(datasets)}),
                           "transformers", ">=4.50");
    };
    EXPECT_THAT(beside(ordinary("datasets", "3.0", {"hub<1"})), EndsWith("'transformers>=4.50' datasets==3.0"));
    EXPECT_THAT(beside(ordinary("datasets", "3.0", {"hub>=0.2"})), EndsWith("'transformers>=4.50'"));
    EXPECT_THAT(beside(ordinary("datasets", "3.0", {"hub<1", "removed"})), EndsWith("'transformers>=4.50' 'hub<1'"));
    Package editable = ordinary("datasets", "3.0", {"hub<1"});
    editable.editable = true;
    EXPECT_THAT(beside(editable), EndsWith("'transformers>=4.50' 'hub<1'"));
}

}  // namespace
}  // namespace cudafit::fix
