#include "support/snapshots.hpp"

namespace cudafit::test {
namespace {

std::string tools(const std::string& members) { return R"("runtime_tools": {)" + members + "}"; }

std::string lacking(Texts programs) {
    std::string records;
    for (const std::string_view name : programs)
        records += (records.empty() ? R"({"name": ")" : R"(, {"name": ")") + std::string(name) + "\"}";
    return tools(R"("programs": [)" + records + "]");
}

std::string torch_with_triton(const std::string& more) {
    return environment({gpu_package("torch", "2.6.0", "12.4"), package("triton", "3.2.0")}, more);
}

TEST(CompilingRules, TritonNeedsACCompiler) {
    EXPECT_TRUE(raises({pc(), torch_with_triton(lacking({"gcc", "clang", "g++", "c++"}))},
                       "warning[host-compiler-missing] compiler", {"no C compiler", "torch.compile"}));
    EXPECT_TRUE(raises_nothing({pc(), torch_with_triton(lacking({"gcc"}))}));
    EXPECT_TRUE(raises_nothing(
        {pc(), environment({gpu_package("jax-cuda12-pjrt", "0.4.38", "12.3"), package("jax-cuda12-plugin", "0.4.38")},
                           lacking({"gcc", "clang"}))}));
}

TEST(CompilingRules, ACompilerForTheCpuPartsIsOnlyANote) {
    EXPECT_TRUE(raises({pc(), torch_with_triton(lacking({"g++", "c++"}))}, "note[host-compiler-missing] compiler"));
}

TEST(CompilingRules, AVariableMayNameNoProgram) {
    EXPECT_TRUE(raises({pc(), variable("CC", "ccache gcc"), torch_with_triton(lacking({"ccache gcc"}))},
                       "warning[host-compiler-missing] CC", {"spaces included"}));
    EXPECT_TRUE(raises_nothing({pc(), variable("CC", "gcc-12"), torch_with_triton(lacking({"gcc", "clang"}))}));
}

TEST(CompilingRules, TritonNeedsPythonsHeader) {
    EXPECT_TRUE(raises(
        {pc(), torch_with_triton(tools(R"("python_header": false, "header_folder": "/usr/include/python3.11")"))},
        "warning[build-prerequisite-missing] Python.h", {"/usr/include/python3.11/Python.h"}));
    EXPECT_TRUE(raises_nothing({pc(), torch_with_triton(tools(R"("python_header": true)"))}));
}

TEST(CompilingRules, DeepSpeedNeedsNinjaAndAnNvccOfTorchsCuda) {
    const auto with = [](const std::string& more) {
        return environment({gpu_package("torch", "2.6.0", "12.4"), package("deepspeed", "0.16.0")}, more);
    };
    const std::string gcc = compiler("gcc", "11.4.0");
    EXPECT_TRUE(raises({pc(), with(tools(""))}, "warning[toolkit-missing] toolkit", {"deepspeed.ops"}));
    EXPECT_TRUE(raises({pc(), gcc, toolkit("11.8"), with(tools(""))},
                       "warning[toolkit-framework-mismatch] toolkit, note[versions-differ-harmlessly] toolkit"));
    EXPECT_TRUE(
        raises({pc(), gcc, toolkit("12.4"), with(lacking({"ninja"}))}, "warning[build-prerequisite-missing] ninja"));
    EXPECT_TRUE(raises_nothing({pc(), gcc, toolkit("12.4"), with(tools(""))}));
}

TEST(TritonRules, TorchWorksWithoutItButForCompiling) {
    const std::string torch = gpu_package("torch", "2.6.0", "12.4", "", needing({"triton==3.2.0"}));
    EXPECT_TRUE(raises({pc(), environment({torch})}, "warning[python-package-missing] torch", {"torch.compile"}));
    EXPECT_TRUE(raises({pc(), environment({torch, package("triton", "3.3.1")})},
                       "warning[python-package-conflict] torch", {"triton==3.2.0", "torch.compile"}));
    EXPECT_TRUE(raises_nothing({pc(), environment({torch, package("triton", "3.2.0")})}));
}

TEST(TritonRules, OnWindowsNoMetadataTiesItToTorch) {
    const auto pair = [](const char* torch, const char* triton) {
        return environment({gpu_package("torch", torch, "12.4"), package("triton-windows", triton)});
    };
    EXPECT_TRUE(raises({windows_pc(), pair("2.6.0", "3.4.0")}, "warning[python-package-conflict] triton-windows"));
    EXPECT_TRUE(raises({windows_pc(), pair("2.3.1", "3.1.0")}, "note[unsupported-on-this-os] torch"));
    EXPECT_TRUE(raises_nothing({windows_pc(), pair("2.6.0", "3.2.0")}));
}

TEST(GpuFeatureRules, WhatTheCardLacksIsOneLineAndOnlyWhereAPackageWantsIt) {
    const std::string torch = gpu_package("torch", "2.6.0", "12.4");
    const std::string wanting = environment({torch, package("transformers", "4.51.3"), package("triton", "3.2.0")});
    EXPECT_TRUE(raises({pc("6.1"), wanting}, "note[gpu-lacks-feature] Card61", {"bf16", "Triton", "transformers"}));
    EXPECT_TRUE(raises_nothing({pc("8.6"), wanting}));
    EXPECT_TRUE(raises_nothing({pc("6.1"), environment({torch})}));
}

}  // namespace
}  // namespace cudafit::test
