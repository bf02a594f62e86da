#include "core/fix/simulate.hpp"

#include <gmock/gmock.h>

#include "core/catalog/builds.hpp"
#include "core/solve/compose/indexes.hpp"
#include "machines.hpp"

namespace cudafit::fix {
namespace {

using testing::ElementsAre;

InstallPackages wheel(const std::string& name, const std::string& version) {
    const auto* build = catalog::find_build(name, version, catalog::Platform::linux_x86_64);
    return {.packages = {solve::located(*build, {3, 11}, "")}};
}

InstallPackages plain(const std::string& name, const std::string& versions) {
    return {.packages = {{.name = name, .requirement = name + versions}}};
}

const Package& package_in(const Snapshot& snapshot, const std::string& name) {
    return *snapshot.main_environment()->find(name);
}

TEST(Simulate, OtherPackagesKeepWhatWasReadOfThem) {
    Package scatter = cuda_build("torch-scatter", "2.1.2", {12, 8}, {"torch==2.8.0"});
    scatter.binaries = {{.path = "/env/scatter.so"}};
    const Snapshot before = machine_with({6, 1}, {cuda_build("torch", "2.8.0+cu128", {12, 8}), scatter});
    const Snapshot after = simulate(before, {wheel("torch", "2.7.1+cu126")});
    EXPECT_EQ(package_in(after, "torch").version, "2.7.1+cu126");
    EXPECT_EQ(package_in(after, "torch-scatter").requirements, scatter.requirements);
    EXPECT_EQ(package_in(after, "torch-scatter").targets, scatter.targets);
    EXPECT_EQ(package_in(after, "torch-scatter").binaries.size(), 1);
}

TEST(Simulate, ANewPackageCarriesItsNeeds) {
    const auto faults_after = [](Snapshot snapshot, const InstallPackages& action) {
        std::vector<FindingId> ids;
        for (const auto& finding : findings_with_fixes(simulate(std::move(snapshot), {action})))
            ids.push_back(finding.id);
        return ids;
    };
    Snapshot snapshot = machine_with({6, 1}, {{.name = "numpy", .version = "2.1.3"}});
    EXPECT_THAT(faults_after(snapshot, wheel("torch", "2.8.0+cu126")), ElementsAre());
    EXPECT_THAT(faults_after(snapshot, wheel("torch", "2.8.0+cu128")), ElementsAre(FindingId::gpu_too_old_for_build));
    EXPECT_THAT(faults_after(snapshot, wheel("torch", "2.2.2+cu121")), ElementsAre(FindingId::numpy_abi_mismatch));
    EXPECT_THAT(faults_after(simulate(snapshot, {wheel("torch", "2.8.0+cu126")}), wheel("torchvision", "0.22.1+cu126")),
                ElementsAre(FindingId::companion_version_mismatch));
    EXPECT_THAT(faults_after(simulate(snapshot, {plain("numpy", "<2")}), wheel("jax", "0.8.0+cu12")),
                ElementsAre(FindingId::python_package_conflict));
    snapshot.host.system.glibc = Version{2, 17};
    EXPECT_THAT(faults_after(snapshot, wheel("torch", "2.8.0+cu126")), ElementsAre(FindingId::glibc_too_old));
}

TEST(Simulate, AnOpenVersionIsTakenAtTheEndOfItsRange) {
    const auto top = [](const char* range) {
        return top_of(*python::VersionRange::parse(range)).value_or(Version{}).text();
    };
    EXPECT_EQ(top("<2"), "1.999");
    EXPECT_EQ(top("~=9.0,<9.11"), "9.10.999");
    EXPECT_EQ(top("==9.*"), "9.999");
    EXPECT_EQ(top(">=1.21,<=1.26.4"), "1.26.4");
    EXPECT_EQ(top(">=2"), "999");
    EXPECT_EQ(top(">=2,<2"), "");
}

TEST(Simulate, ARequirementThatIsMetChangesNothing) {
    const Snapshot before = machine_with({8, 6}, {{.name = "numpy", .version = "1.24.4"}});
    EXPECT_EQ(package_in(simulate(before, {plain("numpy", "<2")}), "numpy").version, "1.24.4");
}

TEST(Simulate, TorchBringsItsCudnnToThoseWhoShareIt) {
    Package runtime = cuda_build("onnxruntime-gpu", "1.22.0", {12, 4});
    const Library own{.name = "libcudnn.so.9",
                      .path = "/env/nvidia/cudnn/lib/libcudnn.so.9",
                      .cudnn = Version{9, 8},
                      .cuda_major = 12};
    Library systems = own;
    systems.path = "/usr/lib/libcudnn.so.9";
    runtime.binaries = {{.path = "/env/a.so", .libraries = {own, systems}}};
    const Snapshot after = simulate(machine_with({8, 6}, {runtime}), {wheel("torch", "2.4.1+cu121")});
    const auto& libraries = package_in(after, "onnxruntime-gpu").binaries.front().libraries;
    EXPECT_EQ(libraries.front().cudnn->first(2), (Version{9, 1}));
    EXPECT_EQ(libraries.back().cudnn, (Version{9, 8}));
}

TEST(Simulate, AToolkitIsUsedOnlyOnceItIsSelected) {
    Snapshot before = machine_with({8, 9});
    before.software.toolkits = {
        {.root = "/cuda", .version = Version{11, 5}, .nvcc = "/cuda/bin/nvcc", .selected_by = {"PATH"}}};
    const InstallToolkit install{.cuda = {12, 4}};
    EXPECT_EQ(simulate(before, {install}).selected_toolkit()->version, (Version{11, 5}));
    const Snapshot after = simulate(before, {install, SelectToolkit{.cuda = {12, 4}}});
    EXPECT_EQ(after.selected_toolkit()->version, (Version{12, 4}));
    EXPECT_EQ(after.software.toolkits.size(), 2);
}

}  // namespace
}  // namespace cudafit::fix
