#include <gmock/gmock.h>

#include "core/check/diagnose.hpp"
#include "core/fix/propose.hpp"

namespace cudafit::fix {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Snapshot working_desktop() {
    return {.complete = true,
            .host = {.system = {.os = Os::linux},
                     .gpus = {{.name = "GeForce GTX 1080", .capability = Capability{6, 1}, .managed = true}},
                     .driver = {.state = Driver::State::working, .version = Version{580, 95}}}};
}

// The steps of the fixes for this finding that need no person.
std::vector<Action> automatic_steps(const Snapshot& snapshot, FindingId id) {
    auto findings = check::diagnose(snapshot).findings;
    attach_fixes(snapshot, findings);
    const auto finding = std::ranges::find(findings, id, &Finding::id);
    std::vector<Action> steps;
    for (const Fix& fix : findings.at(static_cast<std::size_t>(finding - findings.begin())).fixes) {
        if (fix.scope != Fix::Scope::manual) steps.insert(steps.end(), fix.actions.begin(), fix.actions.end());
    }
    return steps;
}

TEST(RuleFixes, AStubWithNoDriverBehindItSaysWhatRemains) {
    Snapshot snapshot = working_desktop();
    snapshot.software.variables["LD_LIBRARY_PATH"] = "/cuda/stubs";
    snapshot.host.driver.state = Driver::State::failing;
    snapshot.host.driver.library = {
        .path = "/cuda/stubs/libcuda.so.1", .kind = DriverLibrary::Kind::stub, .found_through = "LD_LIBRARY_PATH"};
    const auto steps = automatic_steps(snapshot, FindingId::driver_stub_loaded);
    ASSERT_EQ(steps.size(), 2);
    EXPECT_EQ(std::get<Manual>(steps.back()).text.key, "fixes.then-remains");

    snapshot.host.driver.library.hidden_path = "/usr/lib/libcuda.so.580.95";
    EXPECT_THAT(actions_of<ChangeVariable>(automatic_steps(snapshot, FindingId::driver_stub_loaded)),
                ElementsAre(ChangeVariable::unset("LD_LIBRARY_PATH")));
}

TEST(RuleFixes, PathIsNotReorderedForAToolkitThatDroppedTheCard) {
    const auto steps_with = [](const Version& installed_last) {
        Snapshot snapshot = working_desktop();
        snapshot.host.system = {.os = Os::windows, .version = Version{10}};
        snapshot.software.variables = {{"PATH", R"(C:\old\bin;C:\new\bin)"}, {"CUDA_PATH", R"(C:\new)"}};
        snapshot.software.toolkits = {
            {.root = R"(C:\old)", .version = Version{11, 8}, .nvcc = R"(C:\old\bin\nvcc.exe)", .selected_by = {"PATH"}},
            {.root = R"(C:\new)",
             .version = installed_last,
             .nvcc = R"(C:\new\bin\nvcc.exe)",
             .selected_by = {"CUDA_PATH"}}};
        std::vector<std::string> variables;
        for (const Action& step : automatic_steps(snapshot, FindingId::toolkit_selection_conflict)) {
            if (const auto* change = std::get_if<ChangeVariable>(&step)) variables.push_back(change->name);
        }
        return variables;
    };
    EXPECT_THAT(steps_with({12, 6}), ElementsAre("PATH", "CUDA_PATH"));
    EXPECT_THAT(steps_with({13, 0}), ElementsAre("CUDA_PATH"));
}

Package cudnn_user(std::string name, const Version& cuda) {
    const Library cudnn{.name = "libcudnn.so.9",
                        .path = "/env/lib/python3.12/site-packages/nvidia/cudnn/lib/libcudnn.so.9",
                        .cudnn = Version{9, 19},
                        .cuda_major = 13};
    return {.name = std::move(name),
            .version = "2.11.0",
            .requirements = {"nvidia-cudnn-cu" + std::to_string(cuda.major())},
            .cuda = cuda,
            .binaries = {{.path = "/env/main.so", .use = Binary::Use::on_import, .libraries = {cudnn}}}};
}

TEST(RuleFixes, OnePackagesCudnnIsNotOverwrittenForAnother) {
    Snapshot snapshot = working_desktop();
    snapshot.host.gpus.front().capability = Capability{8, 6};
    snapshot.software.environments = {{.prefix = "/env", .packages = {cudnn_user("onnxruntime-gpu", {12, 4})}}};
    const auto overwriting = [&] {
        auto steps = actions_of<InstallPackages>(automatic_steps(snapshot, FindingId::cudnn_version_mismatch));
        std::erase_if(steps,
                      [](const InstallPackages& step) { return step.packages.front().name != "nvidia-cudnn-cu12"; });
        return steps;
    };
    EXPECT_EQ(overwriting().size(), 1);

    snapshot.software.environments.front().packages.push_back(cudnn_user("torch", {13, 0}));
    EXPECT_THAT(overwriting(), IsEmpty());
}

}  // namespace
}  // namespace cudafit::fix
