#include "sources/python/management.hpp"

#include <gtest/gtest.h>

#include "support/scratch.hpp"

namespace cudafit::sources {
namespace {

PythonEnvironment managed_at(const std::string& prefix, PythonEnvironment::Kind kind, const Variables& variables,
                             std::vector<Package> packages = {}) {
    PythonEnvironment environment{.prefix = prefix, .kind = kind, .packages = std::move(packages)};
    read_management(environment, {.variables = variables});
    return environment;
}

TEST(Management, TheProgramThatMadeAPrefixComesFirstIfTheMachineHasIt) {
    const Scratch disk;
    disk.write("env/conda-meta/history", "==> today <==\r\n# cmd: /gone/my tools/micromamba create -n env\r\n");
    const auto command = [&] {
        return managed_at(disk.path("env"), PythonEnvironment::Kind::conda, {{"PATH", disk.path("bin")}})
            .management.conda.command;
    };
    EXPECT_EQ(command(), "micromamba");
    disk.program("bin/conda");
    EXPECT_EQ(command(), "conda");
    disk.program("bin/micromamba");
    EXPECT_EQ(command(), "micromamba");
}

TEST(Management, APackageIsCondasUntilPipReplacesIt) {
    const Scratch disk;
    disk.write("env/conda-meta/cupy-core-13.6.0-py312_2.json",
               R"({"channel": "https://conda.anaconda.org/t/secret/conda-forge/linux-64",
                   "files": ["lib/python3.12/site-packages/cupy-13.6.0.dist-info/RECORD"]})");
    const auto read = [&](const char* installer) {
        const std::string record = disk.path("env/lib/python3.12/site-packages/cupy-13.6.0.dist-info");
        return managed_at(disk.path("env"), PythonEnvironment::Kind::conda, {},
                          {{.name = "cupy", .installer = installer, .source = record}});
    };
    EXPECT_EQ(read("conda").packages.at(0).conda_name, "cupy-core");
    EXPECT_EQ(read("conda").management.conda_packages.at(0).channel, "conda-forge");
    EXPECT_EQ(read("pip").packages.at(0).conda_name, "");
}

TEST(Management, AVenvBesideAProjectFileIsTheProjectsOnceItHasALock) {
    const Scratch disk;
    disk.write("p/pyproject.toml",
               "\xEF\xBB\xBF[project]\r\ndependencies = ['Torch @ https://me:secret@host/t.whl']\r\n");
    const auto project = [&](const char* name) {
        return managed_at(disk.folder(name), PythonEnvironment::Kind::uv, {}).management.project;
    };
    EXPECT_FALSE(project("p/.venv"));
    disk.write("p/uv.lock", "[[package]]\r\nname = \"torch\"\r\nversion = \"2.6.0+cu124\"\r\n");
    EXPECT_FALSE(project("p/other"));
    const PythonProject found = project("p/.venv").value_or(PythonProject{});
    EXPECT_EQ(found.dependencies.at(0).requirement, "Torch");
    EXPECT_EQ(found.locked, std::vector<std::string>{"torch==2.6.0+cu124"});
}

TEST(Management, AnAddressLosesItsSecrets) {
    EXPECT_EQ(without_credentials("https://me:p@ss@host/simple?token=1"), "https://host/simple");
    EXPECT_EQ(without_credentials("https://host/t/abc-123/team/linux-64"), "https://host/team/linux-64");
    EXPECT_EQ(without_credentials("file:///t/a@b/channel"), "file:///t/a@b/channel");
}

}  // namespace
}  // namespace cudafit::sources
