#include "core/fix/managers/managers.hpp"

#include <gtest/gtest.h>

#include "core/fix/managers/staying.hpp"
#include "machines.hpp"

namespace cudafit::fix {
namespace {

const Destination by_pip{"/env", "python"};

Action asking(std::vector<PlannedPackage> packages, InstallPackages::Mode mode = InstallPackages::Mode::missing) {
    return InstallPackages{by_pip, std::move(packages), mode};
}

PlannedPackage cuda_wheel(const std::string& name, const std::string& version, const Version& cuda,
                          const std::string& index = "") {
    const std::string variant = "cu" + std::to_string(cuda.major() * 10 + cuda.minor());
    return {.kind = PlannedPackage::Kind::wheel,
            .name = name,
            .version = version,
            .variant = variant,
            .requirement = name + "==" + version + (index.empty() ? "" : "+" + variant),
            .index = index,
            .cuda = cuda};
}

Fix managed(const Snapshot& snapshot, std::vector<Action> actions) {
    return through_manager(snapshot, "", {Fix::Scope::package, {}, std::move(actions), Proof::proved});
}

Snapshot conda_machine(std::vector<Package> packages, std::vector<CondaPackage> records, Capability gpu = {8, 6}) {
    Snapshot snapshot = machine_with(gpu, std::move(packages));
    PythonEnvironment& environment = snapshot.software.environments.front();
    environment.kind = PythonEnvironment::Kind::conda;
    environment.management = {
        .known = true, .conda = {"micromamba", "/bin/micromamba"}, .conda_packages = std::move(records)};
    return snapshot;
}

Snapshot project_machine(std::vector<Package> packages, std::vector<ProjectDependency> dependencies,
                         std::vector<std::string> locked = {}) {
    Snapshot snapshot = machine_with({8, 6}, std::move(packages));
    PythonEnvironment& environment = snapshot.software.environments.front();
    const ManagerProgram uv{"uv", "/bin/uv"};
    environment.kind = PythonEnvironment::Kind::uv;
    environment.management = {.known = true, .uv = uv};
    environment.management.project = {.files = {ProjectFiles::Tool::uv, uv, "/p/pyproject.toml", "/p/uv.lock"},
                                      .dependencies = std::move(dependencies),
                                      .locked = std::move(locked)};
    return snapshot;
}

const std::string conda_install = "micromamba install -y --prefix /env --override-channels --channel conda-forge ";

TEST(Managers, CondasCupyTakesCudaVersionAndNoToolkit) {
    const std::vector<Action> actions{InstallToolkit{Version{12, 9}}, RemovePackages{by_pip, {"cupy"}},
                                      asking({cuda_wheel("cupy-cuda12x", "13.6.0", {12, 0})}),
                                      SelectToolkit{Version{12, 9}}};
    Snapshot snapshot =
        conda_machine({{.name = "cupy", .version = "13.6.0", .conda_name = "cupy-core"}},
                      {{"cupy", "13.6.0", "0", "conda-forge"}, {"cupy-core", "13.6.0", "0", "conda-forge"}});
    EXPECT_EQ(printed(managed(snapshot, actions)), conda_install + "cupy cuda-version=12");

    snapshot.software.environments.front().management.known = false;
    EXPECT_EQ(managed(snapshot, actions).actions.size(), actions.size());
}

TEST(Managers, ACondaBuildForANewGpuNeedsItsMinorVersionAndIsUnproved) {
    const auto fix_on = [](Capability gpu) {
        return managed(conda_machine({{.name = "torch", .version = "2.6.0", .conda_name = "pytorch"}},
                                     {{"pytorch", "2.6.0", "cpu_0", "conda-forge"}}, gpu),
                       {asking({cuda_wheel("torch", "2.7.1", {12, 8})})});
    };
    EXPECT_EQ(printed(fix_on({12, 0})), conda_install + "'pytorch=2.7.1=cuda*' 'cuda-version>=12.8,<13'");
    EXPECT_EQ(fix_on({12, 0}).proof, Proof::unproved);
    EXPECT_EQ(fix_on({8, 9}).proof, Proof::proved);
}

TEST(Managers, ABuildFromThePytorchChannelGivesWayToPips) {
    const Snapshot snapshot = conda_machine({{.name = "torch", .version = "2.4.1", .conda_name = "pytorch"}},
                                            {{"pytorch", "2.4.1", "py3.11_cpu_0", "pytorch"}});
    EXPECT_EQ(printed(managed(snapshot,
                              {RemovePackages{by_pip, {"torch"}}, asking({cuda_wheel("torch", "2.4.1", {12, 1})})})),
              "micromamba remove -y --force --prefix /env pytorch\npython -m pip install torch==2.4.1");
}

TEST(Managers, EachPackageGoesToTheProgramThatInstalledIt) {
    const Snapshot snapshot = conda_machine(
        {{.name = "numpy", .version = "2.1.3", .conda_name = "numpy"}, {.name = "timm", .version = "0.6"}},
        {{"numpy", "2.1.3", "py_0", "conda-forge"}});
    const PlannedPackage numpy{.name = "numpy", .requirement = "numpy<2"};
    EXPECT_EQ(printed(managed(snapshot, {asking({numpy, {.name = "timm", .requirement = "timm>=1"}})})),
              conda_install + "'numpy<2'\npython -m pip install 'timm>=1'");
    EXPECT_EQ(printed(managed(snapshot, {asking({{.name = "numpy", .requirement = "numpy==2.1.3"}},
                                                InstallPackages::Mode::again)})),
              "micromamba remove -y --force --prefix /env numpy\n" + conda_install + "numpy=2.1.3=py_0");
}

TEST(Managers, AProjectsLineKeepsItsExtrasMarkerGroupAndOtherLimits) {
    const Snapshot snapshot = project_machine(
        {{.name = "tool", .version = "2.5"}},
        {{"tool", "tool[fast]>=1.2,<3; os_name == 'posix'", "train", true}, {"tool", "tool>=2; os_name == 'nt'"}});
    EXPECT_EQ(printed(managed(snapshot, {asking({{.name = "tool", .requirement = "tool<2"}})})),
              "uv add --project /p --frozen --optional train 'tool[fast]<2,>=1.2 ; os_name == '\\''posix'\\'''\n"
              "uv lock --project /p\n"
              "uv sync --project /p --inexact --extra train");
}

TEST(Managers, AnIndexIsAppendedInEachShellsOwnWay) {
    const Fix fix = managed(project_machine({{.name = "torch", .version = "2.6.0"}}, {{"torch", "torch"}}),
                            {asking({cuda_wheel("torch", "2.6.0", {11, 8}, "https://host/a&b")})});
    const auto first_line = [&](Shell shell) { return report::lines_of(fix, {.shell = shell}).front().text; };
    EXPECT_EQ(first_line(Shell::cmd), R"((echo(& echo([[tool.uv.index]]& echo(name = ^"torch-cu118^"& )"
                                      R"(echo(url = ^"https://host/a^&b^"& echo(explicit = true)>> /p/pyproject.toml)");
    EXPECT_EQ(first_line(Shell::powershell),
              R"(Add-Content -LiteralPath /p/pyproject.toml -Value '', '[[tool.uv.index]]', 'name = "torch-cu118"', )"
              R"('url = "https://host/a&b"', 'explicit = true')");
}

TEST(Managers, RemovingWhatTheProjectBringsBackIsUnproved) {
    const auto removal_with = [](std::vector<std::string> requirements) {
        return managed(project_machine({{.name = "onnxruntime", .version = "1.20"},
                                        {.name = "whisper", .version = "1", .requirements = std::move(requirements)}},
                                       {{"onnxruntime", "onnxruntime"}}, {"onnxruntime==1.20", "whisper==1"}),
                       {RemovePackages{by_pip, {"onnxruntime"}}});
    };
    EXPECT_EQ(removal_with({"onnxruntime"}).proof, Proof::unproved);
    EXPECT_EQ(printed(removal_with({})),
              "uv remove --project /p --frozen onnxruntime\nuv lock --project /p\n"
              "uv pip uninstall --python python onnxruntime\nuv sync --project /p --inexact");
}

TEST(Managers, OnlyAPackageOfTheLockIsRepairedByASync) {
    const auto repair_with = [](std::vector<std::string> locked) {
        return printed(
            managed(project_machine({{.name = "torch", .version = "2.6.0"}}, {}, std::move(locked)),
                    {asking({{.name = "torch", .requirement = "torch==2.6.0"}}, InstallPackages::Mode::again)}));
    };
    EXPECT_EQ(repair_with({"torch==2.6.0"}), "uv sync --project /p --inexact --reinstall-package torch --no-cache");
    EXPECT_TRUE(repair_with({}).starts_with("uv pip install"));
}

TEST(Managers, WhatMovesWithAChangeDoesNotBindIt) {
    const Snapshot snapshot =
        machine_with({8, 6}, {{.name = "jax", .version = "1", .requirements = {"plugin"}},
                              {.name = "plugin", .version = "1", .requirements = {"pjrt==1"}},
                              {.name = "pjrt", .version = "1"},
                              {.name = "flax", .version = "1", .requirements = {"jax<2", "pjrt>5"}}});
    const auto demands = demands_to_keep(*snapshot.main_environment(), snapshot.host.system, {"jax"}, {});
    ASSERT_EQ(demands.size(), 1U);
    EXPECT_EQ(demands.front().requirement.text(), "jax<2");
}

}  // namespace
}  // namespace cudafit::fix
