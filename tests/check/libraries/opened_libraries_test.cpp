#include "support/snapshots.hpp"

namespace cudafit::test {
namespace {

std::string opening(const char* name, const char* version, const std::string& library) {
    const std::string file = binary("/env/lib/core.so", R"("use": "on_import", "libraries": [)" + library + "]");
    return gpu_package(name, version, "12.8", "", binaries({file}));
}

std::string nvrtc(const std::string& release) {
    return R"({"name": "libnvrtc.so.13", "path": "/usr/lib/libnvrtc.so.13", "need": "for_gpu", "release": ")" +
           release + "\"}";
}

TEST(OpenedLibraryRules, TheCompilerThatCuPyFindsMustKnowTheCard) {
    const std::string cupy = environment({opening("cupy-cuda12x", "14.0.0", nvrtc("13.0"))});
    EXPECT_TRUE(
        raises({pc("6.1", "580.95", "13.0"), cupy}, "error[toolkit-too-new-for-gpu] cupy-cuda12x", {"libnvrtc"}));
    EXPECT_TRUE(raises({pc(), cupy}, "error[driver-too-old] cupy-cuda12x"));
    EXPECT_TRUE(raises_nothing({pc("8.6", "580.95", "13.0"), cupy}));
}

TEST(OpenedLibraryRules, JaxTestsTheReleasesThatItFinds) {
    const std::string cublas =
        R"({"name": "libcublas.so.12", "path": "/usr/lib/libcublas.so.12", "need": "for_gpu", "release": "12.0.2"})";
    const std::string jax =
        environment({opening("jax-cuda12-pjrt", "0.7.0", cublas), package("jax-cuda12-plugin", "0.7.0")});
    const std::string machine = pc("8.6", "580.95", "13.0");
    EXPECT_TRUE(raises({machine, jax}, "error[library-too-old] jax-cuda12-pjrt", {"12.1 or newer"}));
    EXPECT_TRUE(raises_nothing({machine, variable("JAX_SKIP_CUDA_CONSTRAINTS_CHECK", "1"), jax}));
}

std::string bitsandbytes_beside(const char* torch_cuda, const char* version = "0.42.0") {
    const std::string files = binaries({binary("/env/lib/bitsandbytes/libbitsandbytes_cuda118.so"),
                                        binary("/env/lib/bitsandbytes/libbitsandbytes_cuda121.so")});
    return environment({gpu_package("torch", "2.6.0", torch_cuda), package("bitsandbytes", version, files)});
}

TEST(OpenedLibraryRules, BitsandbytesNeedsALibraryForTorchsCuda) {
    EXPECT_TRUE(raises({pc(), bitsandbytes_beside("12.4")}, "error[library-missing] bitsandbytes",
                       {"libbitsandbytes_cuda124.so"}));
    EXPECT_TRUE(raises_nothing({pc(), bitsandbytes_beside("12.1")}));
    EXPECT_TRUE(raises_nothing({pc(), bitsandbytes_beside("12.4", "0.50.2")}));
    EXPECT_TRUE(raises_nothing({pc(), variable("BNB_CUDA_VERSION", "121"), bitsandbytes_beside("12.4")}));
    EXPECT_TRUE(raises({pc(), variable("BNB_CUDA_VERSION", "117"), bitsandbytes_beside("12.1")},
                       "error[library-missing] bitsandbytes", {"BNB_CUDA_VERSION"}));
}

TEST(OpenedLibraryRules, SomePackagesImportWellWithoutAPartThatDoesTheirWork) {
    const std::string xformers = package("xformers", "0.0.36");
    EXPECT_TRUE(raises({pc(), environment({xformers})}, "error[python-package-missing] xformers", {"mslk"}));
    EXPECT_TRUE(raises({pc(), environment({xformers, package("mslk", "0.0.0")})},
                       "error[python-package-missing] xformers", {"placeholder"}));
    EXPECT_TRUE(raises_nothing({pc(), environment({xformers, package("mslk", "1.1.0")})}));
    EXPECT_TRUE(raises({pc(), environment({package("jax-cuda12-pjrt", "0.7.0")})},
                       "error[python-package-missing] jax-cuda12-pjrt", {"jax-cuda12-plugin"}));
}

TEST(StableAbi, AnExtensionOnItIsNotCalledMismatched) {
    const auto beside_later_torch = [](const std::string& abi) {
        const std::string file = binary("/env/_C.so", R"("use": "extension", "torch_abi": ")" + abi + "\"");
        return environment({package("torch", "2.11.0"),
                            package("xformers", "0.0.35", R"("built_for_torch": "2.10.0", )" + binaries({file}))});
    };
    EXPECT_TRUE(raises({pc(), beside_later_torch("full")}, "error[extension-abi-mismatch] xformers"));
    EXPECT_TRUE(raises_nothing({pc(), beside_later_torch("stable")}));
}

}  // namespace
}  // namespace cudafit::test
