#include "support/snapshots.hpp"

namespace cudafit::test {
namespace {

std::string requiring(std::string_view name, std::string_view version, const std::string& requirement) {
    return package(name, version, R"("requirements": [")" + requirement + "\"]");
}

std::string tagged(const std::string& tag) {
    return environment({package("torch", "2.5.1", R"("wheel_tags": [")" + tag + "\"]")});
}

TEST(PackageVersionRules, ACompanionNeedsTheTorchThatItsMetadataNames) {
    const std::string vision = requiring("torchvision", "0.20.1", "torch (==2.5.1)");
    EXPECT_TRUE(raises({environment({package("torch", "2.4.0"), vision})},
                       "error[companion-version-mismatch] torchvision", {"torch 2.4.0", "==2.5.1"}));
    EXPECT_TRUE(raises({environment({package("torch", "2.5.0"), vision})},
                       "warning[companion-version-mismatch] torchvision", {"patch"}));
    EXPECT_TRUE(raises_nothing({environment({package("torch", "2.5.1+cu124"), vision})}));
    EXPECT_TRUE(raises_nothing({environment({package("torch", ""), vision})}));
}

TEST(PackageVersionRules, WithoutMetadataTheTablesPairThem) {
    EXPECT_TRUE(raises({environment({package("torch", "2.4.0"), package("torchvision", "0.20.1")})},
                       "error[companion-version-mismatch] torchvision", {"2.5.1"}));
    EXPECT_TRUE(raises({environment({package("torch", "2.4.0"), package("torchaudio", "2.5.1")})},
                       "error[companion-version-mismatch] torchaudio"));
    EXPECT_TRUE(raises_nothing(
        {environment({package("torch", "2.4.0"), package("torchvision", "0.19.0"), package("torchaudio", "2.4.0")})}));
    EXPECT_TRUE(raises_nothing({environment({package("torch", "9.0.0"), package("torchvision", "0.19.0")})}));
}

TEST(PackageVersionRules, ACompanionOnTheStableAbiServesLaterReleases) {
    EXPECT_TRUE(raises_nothing({environment({package("torch", "2.13.0"), package("torchaudio", "2.11.0")})}));
    EXPECT_TRUE(raises({environment({package("torch", "2.10.0"), package("torchaudio", "2.11.0")})},
                       "error[companion-version-mismatch] torchaudio"));
}

TEST(PackageVersionRules, XformersIsAnExtensionOfOneTorch) {
    const std::string xformers = package("xformers", "0.0.28.post3", R"("built_for_torch": "2.5.1+cu124")");
    EXPECT_TRUE(raises({environment({package("torch", "2.6.0"), xformers})}, "error[extension-abi-mismatch] xformers",
                       {"2.5.1"}));
    EXPECT_TRUE(
        raises({environment({package("torch", "2.5.0"), xformers})}, "warning[extension-abi-mismatch] xformers"));
    EXPECT_TRUE(raises_nothing({environment({package("torch", "2.5.1"), xformers})}));
}

TEST(PackageVersionRules, JaxRefusesAJaxlibOutsideItsRange) {
    const std::string jax = requiring("jax", "0.4.30", "jaxlib<=0.4.30,>=0.4.27");
    EXPECT_TRUE(raises({environment({jax, package("jaxlib", "0.4.26")})}, "error[companion-version-mismatch] jax"));
    EXPECT_TRUE(raises_nothing({environment({jax, package("jaxlib", "0.4.27")})}));
    EXPECT_TRUE(raises({environment({package("jaxlib", "0.6.0"), package("jax-cuda12-plugin", "0.5.3")})},
                       "error[companion-version-mismatch] jax-cuda12-plugin"));
    EXPECT_TRUE(raises_nothing({environment({package("jaxlib", "0.6.0"), package("jax-cuda12-plugin", "0.6.0")})}));
}

TEST(PackageVersionRules, TorchvisionRefusesAnotherCudaMajorAndTorchaudioAnotherMinor) {
    const std::string torch = gpu_package("torch", "2.5.1+cu124", "12.4");
    EXPECT_TRUE(raises({environment({torch, gpu_package("torchvision", "0.20.1+cu118", "11.8")})},
                       "error[companion-version-mismatch] torchvision", {"CUDA 12.4", "CUDA 11.8"}));
    EXPECT_TRUE(raises_nothing({environment({torch, gpu_package("torchvision", "0.20.1+cu121", "12.1")})}));
    EXPECT_TRUE(raises({environment({torch, gpu_package("torchaudio", "2.5.1+cu121", "12.1")})},
                       "error[companion-version-mismatch] torchaudio"));
    EXPECT_TRUE(raises_nothing({environment({torch, gpu_package("torchaudio", "2.5.1+cu124", "12.4")})}));
}

TEST(PackageVersionRules, BuildsForNumpy1FailBesideNumpy2) {
    const std::string numpy_2 = package("numpy", "2.0.0");
    EXPECT_TRUE(raises({environment({package("torch", "2.2.2"), numpy_2})}, "error[numpy-abi-mismatch] torch",
                       {"numpy 2.0.0", "numpy<2", "Numpy is not available"}));
    EXPECT_TRUE(raises_nothing({environment({package("torch", "2.2.2"), package("numpy", "1.26.4")})}));
    EXPECT_TRUE(raises_nothing({environment({package("torch", "2.2.2")})}));
    EXPECT_TRUE(raises_nothing({environment({package("torch", "2.3.0"), numpy_2})}));
    EXPECT_TRUE(
        raises({environment({package("onnxruntime", "1.18.1"), numpy_2})}, "error[numpy-abi-mismatch] onnxruntime"));
    EXPECT_TRUE(raises_nothing({environment({package("onnxruntime", "1.19.0"), numpy_2})}));
}

TEST(PackageVersionRules, TheNumpyAbiOfTheFilesOutranksTheTables) {
    const std::string numpy_2 = package("numpy", "2.0.0");
    EXPECT_TRUE(raises({environment({package("pointops", "1.0", R"("numpy_abi": 1)"), numpy_2})},
                       "error[numpy-abi-mismatch] pointops"));
    EXPECT_TRUE(raises_nothing({environment({package("torch", "2.2.2", R"("numpy_abi": 2)"), numpy_2})}));
    // conda builds old releases again for each NumPy.
    EXPECT_TRUE(raises_nothing({environment({package("torch", "2.2.2", R"("installer": "conda")"), numpy_2})}));
}

TEST(PackageVersionRules, AWheelMustBeForThisPython) {
    EXPECT_TRUE(
        raises({tagged("cp310-cp310-linux_x86_64")}, "error[wheel-platform-mismatch] torch", {"Python 3.11", "cp310"}));
    for (const char* tag : {"cp311-cp311-linux_x86_64", "cp39-abi3-linux_x86_64", "py3-none-any"})
        EXPECT_TRUE(raises_nothing({tagged(tag)})) << tag;
    EXPECT_TRUE(raises_nothing({environment(
        {package("torch", "2.5.1", R"("wheel_tags": ["cp310-cp310-linux_x86_64"])")}, R"("version": null)")}));
}

TEST(PackageVersionRules, ARequirementCountsWhereItsMarkerHolds) {
    const std::string pair = environment(
        {package("torch", "2.4.0"), requiring("torchvision", "0.20.1", "torch==2.5.1; platform_system == 'Linux'")});
    EXPECT_TRUE(raises({pc(), pair}, "error[companion-version-mismatch] torchvision"));
    EXPECT_TRUE(raises_nothing({windows_pc(), pair}));
    EXPECT_TRUE(raises_nothing({pair}));
}

TEST(PackageVersionRules, WithNoCodeReadAnUnmetRequirementIsAnErrorOnlyBetweenKnownPackages) {
    const std::string jax = requiring("jax", "0.8.0", "numpy>=2.0");
    EXPECT_TRUE(raises({environment({jax, package("numpy", "1.26.4")})}, "error[python-package-conflict] jax",
                       {"numpy>=2.0", "1.26.4"}));
    EXPECT_TRUE(raises_nothing({environment({jax, package("numpy", "2.0.0")})}));
    EXPECT_TRUE(raises({environment({requiring("torch", "2.5.1", "sympy==1.13.1"), package("sympy", "1.14.0")})},
                       "warning[python-package-conflict] torch"));
    EXPECT_TRUE(
        raises_nothing({environment({requiring("requests", "2.32.3", "urllib3<3"), package("urllib3", "3.0.0")})}));
}

TEST(PackageVersionRules, ARequirementOnNumpy1IsNotToldTwice) {
    EXPECT_TRUE(raises({environment({requiring("tensorflow", "2.15.1", "numpy<2.0.0"), package("numpy", "2.0.0")})},
                       "error[numpy-abi-mismatch] tensorflow"));
}

}  // namespace
}  // namespace cudafit::test
