#include "core/compat/requirements.hpp"

#include <gtest/gtest.h>

#include "core/check/checks.hpp"

namespace cudafit::compat {
namespace {

Answer answer_for(const std::string& line, const std::string& installed) {
    const PythonEnvironment environment{.packages = {{.name = "torch", .version = installed}}};
    return judge_requirement("a 1", *python::parse_requirement(line), environment).answer;
}

TEST(Requirements, AreJudgedByWhatIsInstalled) {
    EXPECT_EQ(answer_for("torch (==2.5.1)", "2.5.1+cu124"), Answer::yes);
    EXPECT_EQ(answer_for("Torch>=2.6", "2.5.1"), Answer::no);
    EXPECT_EQ(answer_for("torch==2.5.1+cu124", "2.5.1+cu121"), Answer::degraded);
    EXPECT_EQ(answer_for("torch>=2.6", "2.6.0a0+git1234"), Answer::degraded);
    EXPECT_EQ(answer_for("torch>=2.6", ""), Answer::unknown);
    EXPECT_EQ(answer_for("numpy", "2.5.1"), Answer::unknown);
}

TEST(Requirements, CountWhereTheirMarkersAreKnownToHold) {
    const Package package{.requirements = {"a; platform_system == 'Linux'", "b; os_name == 'nt'", "c; extra == 'dev'",
                                           "d; python_full_version >= '3.11.2'", "e; python_version < '3.12'",
                                           "f>=1.*"}};
    const auto names = [&](Os os, const Version& python) {
        const PythonEnvironment environment{.version = python};
        std::string found;
        for (const auto& requirement : requirements_of(package, &environment, {.os = os})) found += requirement.name;
        return found;
    };
    EXPECT_EQ(names(Os::wsl2, {3, 11, 9}), "ade");
    EXPECT_EQ(names(Os::windows, {3, 11}), "be");
    EXPECT_EQ(names(Os::unknown, {3, 12}), "d");
}

TEST(Requirements, AWheelIsJudgedByItsTag) {
    const System system{.os = Os::linux, .architecture = "x86_64", .glibc = Version{2, 17}};
    const auto verdict = [&](const char* tag) {
        return judge_wheel("a", python::WheelTag::parse(tag), system, Version{3, 11, 2});
    };
    for (const char* tag : {"py2.py3-none-any", "cp311-cp311-linux_x86_64", "cp38-abi3-manylinux2014_x86_64"})
        EXPECT_EQ(verdict(tag).answer, Answer::yes) << tag;
    for (const char* tag :
         {"cp310-cp310-linux_x86_64", "cp312-abi3-linux_x86_64", "py3-none-win_amd64", "py3-none-linux_aarch64"})
        EXPECT_EQ(verdict(tag).id, FindingId::wheel_platform_mismatch) << tag;
    EXPECT_EQ(verdict("py3-none-manylinux_2_28_x86_64").id, FindingId::glibc_too_old);
}

// What `check` says of a package beside NumPy 1.26.4, SymPy 1.14 and torch 2.4.0.
std::string reported(Package package) {
    Snapshot snapshot{.host = {.system = {.os = Os::linux}}};
    snapshot.software.environments.push_back({.version = Version{3, 11, 9},
                                              .packages = {{.name = "numpy", .version = "1.26.4"},
                                                           {.name = "sympy", .version = "1.14"},
                                                           {.name = "torch", .version = "2.4.0"},
                                                           std::move(package)}});
    std::vector<Finding> findings;
    check::check_package_versions(snapshot, findings);
    std::string text;
    for (const auto& finding : findings)
        text += (finding.severity == Severity::error ? "error[" : "note[") + name_of(finding.id) + "]";
    return text;
}

TEST(Requirements, AreErrorsOnlyWithinTheGpuStack) {
    EXPECT_EQ(reported({.name = "jax", .requirements = {"numpy>=2.0"}}), "error[python-package-conflict]");
    EXPECT_EQ(reported({.name = "vllm", .requirements = {"torch==2.5.1"}}), "error[python-package-conflict]");
    EXPECT_EQ(reported({.name = "torchvision", .requirements = {"torch==2.5.1; platform_system == \"Linux\""}}),
              "error[companion-version-mismatch]");
    EXPECT_EQ(reported({.name = "jax", .requirements = {"sympy==1.13.1"}}), "note[python-package-conflict]");
    EXPECT_EQ(reported({.name = "opencv-python", .requirements = {"numpy>=2"}}), "note[python-package-conflict]");
    EXPECT_EQ(reported({.name = "jax", .installer = "conda", .requirements = {"numpy>=2"}}),
              "note[python-package-conflict]");
    EXPECT_EQ(reported({.name = "mpmath", .requirements = {"sympy<1"}}), "note[python-package-conflict]");
    EXPECT_EQ(reported({.name = "jax", .requirements = {"numpy>=2; os_name == 'nt'", "scipy"}}), "");
}

TEST(Requirements, AStableAbiServesOnlyLaterPythons) {
    EXPECT_EQ(reported({.name = "cupy", .wheel_tags = {"cp312-abi3-linux_x86_64"}}), "error[wheel-platform-mismatch]");
    EXPECT_EQ(reported({.name = "cupy", .wheel_tags = {"cp38-abi3-linux_x86_64"}}), "");
}

}  // namespace
}  // namespace cudafit::compat
