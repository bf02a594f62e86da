#include "support/snapshots.hpp"

namespace cudafit::test {
namespace {

std::string failing_with(const std::string& members) {
    return R"("import_failures": [{"module": "torch", "provider": "torch", "breaks": ["torch"], )" + members + "}]";
}

TEST(InstallationRules, AnInterpreterThatCannotStart) {
    EXPECT_TRUE(raises({environment({}, R"("start_failure": "/env/bin/python")")}, "error[environment-broken] python",
                       {"/env/bin/python"}));
    EXPECT_TRUE(raises({environment({}, R"("start_failure": "/env/bin/python", "active": false)")},
                       "note[environment-broken] python"));
}

TEST(InstallationRules, GoneFilesAreAnErrorWhereImportNeedsThem) {
    const std::string torch =
        package("torch", "2.6.0", R"("damage": {"gone": 2, "recorded": 9, "examples": ["/env/torch/a.py"]})");
    EXPECT_TRUE(raises({environment({torch}, R"("imports_followed": true)")}, "warning[package-damaged] torch",
                       {"2 of its 9", "a.py"}));
    EXPECT_TRUE(raises({environment({torch})}, "error[package-damaged] torch"));
    EXPECT_TRUE(raises({environment({torch}, failing_with(R"("kind": "file_damaged", "path": "/env/torch/b.py")"))},
                       "error[package-damaged] torch", {"b.py"}));
    EXPECT_TRUE(raises_nothing({environment({package("torch", "2.6.0")})}));
}

TEST(InstallationRules, TwoFlavoursOfOneReleaseAreOnlyNoted) {
    const auto beside = [](std::string_view version) {
        return environment(
            {package("opencv-python", "4.11.0.86", R"("damage": {"shared_with": ["opencv-python-headless"]})"),
             package("opencv-python-headless", version, R"("damage": {"shared_with": ["opencv-python"]})")});
    };
    EXPECT_TRUE(raises({beside("4.11.0.86")}, "note[package-damaged] opencv-python-headless"));
    EXPECT_TRUE(raises({beside("4.10.0.84")}, "warning[package-damaged] opencv-python"));
}

TEST(InstallationRules, ACpuFlavourMayHaveReplacedTheGpuOne) {
    EXPECT_TRUE(
        raises({environment({package("onnxruntime-gpu", "1.20.0", R"("damage": {"shared_with": ["onnxruntime"]})"),
                             package("onnxruntime", "1.20.0", R"("damage": {"shared_with": ["onnxruntime-gpu"]})")})},
               "warning[package-damaged] onnxruntime-gpu"));
}

TEST(InstallationRules, LeftoversMatterIfThePackageIsLost) {
    const std::string leftovers =
        R"("leftovers": [{"path": "/env/~orch"}, {"path": "/env/~orch-2.6.0.dist-info", "name": "torch", "version": "2.6.0"}])";
    EXPECT_TRUE(
        raises({environment({}, leftovers)}, "error[package-damaged] torch, note[package-damaged] pip", {"~orch"}));
    EXPECT_TRUE(raises({environment({package("torch", "2.6.0")}, leftovers)}, "note[package-damaged] pip"));
    EXPECT_TRUE(raises(
        {environment({package("torch", "2.6.0", R"("damage": {"stale_record": "/env/torch-2.5.1.dist-info"})")})},
        "warning[package-damaged] torch", {"torch-2.5.1.dist-info"}));
}

TEST(InstallationRules, APackageBesideTheStackThatIsLostOrLacksALibrary) {
    const std::string torch = package("torch", "2.6.0");
    const std::string leftovers =
        R"("leftovers": [{"path": "/env/~cipy-1.15.0.dist-info", "name": "scipy", "version": "1.15.0"}])";
    EXPECT_TRUE(raises({environment({torch}, leftovers)}, "warning[package-damaged] scipy, note[package-damaged] pip"));
    const auto lacking = [&](const std::string& file) {
        return environment(
            {torch, package("scipy", "1.15.0", R"("damage": {"gone": 1, "examples": [")" + file + R"("]})")});
    };
    EXPECT_TRUE(raises({lacking("/env/scipy.libs/libblas.so")}, "warning[package-damaged] scipy"));
    EXPECT_TRUE(raises_nothing({lacking("/env/scipy/misc.py")}));
}

TEST(InstallationRules, WhatImportFindsFirst) {
    const std::string torch = package("torch", "2.6.0");
    const std::string shadow = R"("kind": "shadowed", "path": "/work/torch.py")";
    EXPECT_TRUE(
        raises({environment({torch}, failing_with(shadow))}, "error[package-shadowed] torch", {"/work/torch.py"}));
    EXPECT_TRUE(raises({environment({torch}, failing_with(shadow + R"(, "doubtful": true)"))},
                       "warning[package-shadowed] torch"));
    EXPECT_TRUE(raises({environment({package("torch", "2.4.0", R"("folder": "/other", "hidden_version": "2.6.0")")})},
                       "warning[package-shadowed] torch", {"/other", "2.6.0"}));
}

}  // namespace
}  // namespace cudafit::test
