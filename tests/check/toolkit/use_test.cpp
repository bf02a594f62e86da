#include "support/snapshots.hpp"

namespace cudafit::test {
namespace {

constexpr std::string_view one_line = "note[toolkit-too-new-for-gpu] toolkit";
constexpr std::string_view in_full = "warning[toolkit-too-new-for-gpu] toolkit, warning[driver-too-old] toolkit";

// CUDA 13 suits neither its card nor its driver.
std::string pascal_with_cuda_13() {
    return pc("6.1", "535.54.03", "12.2") + "," + toolkit("13.0") + "," + compiler("gcc", "11.4.0");
}

std::string wheels_only() { return environment({gpu_package("torch", "2.4.1+cu118", "11.8")}); }

std::string extension_loading(const std::string& library, const std::string& more = R"("use": "extension")") {
    return package(
        "ops", "1.0",
        R"("gpu_build": true, )" + binaries({binary("/env/ops.so", more + R"(, "libraries": [{)" + library + "}]")}));
}

std::string cudart_in(const std::string& folder) {
    return R"("name": "libcudart.so.12", "path": ")" + folder + R"(/libcudart.so.12")";
}

constexpr std::string_view mixed_cudnn =
    R"("cudnns": [{"origin": "system", "header": "/usr/include/cudnn.h", "header_version": "8.9.7",
                   "library": "/usr/lib/libcudnn.so.8", "library_version": "8.6.0"}])";

TEST(UnusedToolkit, AllItsFaultsComeToOneNote) {
    EXPECT_TRUE(raises({pascal_with_cuda_13(), wheels_only(), mixed_cudnn, variable("CUDA_HOME", "/gone")},
                       "note[toolkit-missing] CUDA_HOME", {"No package needs", "--compiling"}));
    EXPECT_TRUE(raises({pascal_with_cuda_13(), wheels_only()}, one_line, {"CUDA 13.0", "Card61"}));
}

TEST(UnusedToolkit, ItIsUsedByWhoeverHasNoGpuPackageOrIsBuilding) {
    EXPECT_TRUE(raises({pascal_with_cuda_13(), environment({package("numpy", "2.0.0")})}, in_full));
    EXPECT_TRUE(raises({pascal_with_cuda_13(), environment({gpu_package("ops", "1.0", "12.0")}), building},
                       "error[toolkit-too-new-for-gpu] toolkit, error[driver-too-old] toolkit"));
}

TEST(UnusedToolkit, ItIsUsedByAPackageThatLoadsALibraryOfIt) {
    for (const char* folder : {"/opt/cuda-13.0/lib64", "/usr/lib"})
        EXPECT_TRUE(raises({pascal_with_cuda_13(), environment({extension_loading(cudart_in(folder))})}, in_full));
}

TEST(UnusedToolkit, LibrariesOfOthersAndThoseNeverLoadedAreNoUse) {
    const std::string toolkits = cudart_in("/opt/cuda-13.0/lib64");
    for (const std::string& other :
         {extension_loading(cudart_in("/env/nvidia/lib") + R"(, "owner": "nvidia-cuda-runtime-cu12")"),
          extension_loading(cudart_in("/opt/cuda-12.2/lib64")), extension_loading(toolkits + R"(, "need": "optional")"),
          extension_loading(toolkits, R"("role": "plugin")"),
          extension_loading(R"("name": "libz.so.1", "path": "/usr/lib/libz.so.1")")}) {
        EXPECT_TRUE(raises({pascal_with_cuda_13(), toolkit("12.2", ""), environment({other})}, one_line)) << other;
    }
    EXPECT_TRUE(
        raises({pascal_with_cuda_13(), environment({extension_loading(cudart_in("/env/lib"))}, R"("kind": "conda")")},
               one_line));
}

TEST(UnusedToolkit, WithoutBinariesTheTablesSayWhoLoadsIt) {
    const std::string cupy = gpu_package("cupy-cuda12x", "13.3.0", "12.0");
    EXPECT_TRUE(raises({pascal_with_cuda_13(), environment({cupy})}, in_full));
    EXPECT_TRUE(
        raises({pascal_with_cuda_13(), environment({cupy, package("nvidia-cublas-cu12", "12.1.3.1")})}, one_line));
}

TEST(UnusedToolkit, ItIsUsedByAPackageThatRunsNvcc) {
    const std::string machine =
        pc("9.0", "550.54.14", "12.4") + "," + toolkit("12.4") + "," + variable("CUDA_PATH", "/gone");
    const std::string torch = gpu_package("torch", "2.5.1", "12.4");
    const std::string gcc = compiler("gcc", "11.4.0");
    EXPECT_TRUE(raises({machine, gcc, environment({torch})}, "note[toolkit-missing] CUDA_PATH"));
    EXPECT_TRUE(raises({machine, gcc, environment({torch, package("pycuda", "2024.1")})},
                       "warning[toolkit-missing] CUDA_PATH"));
}

TEST(UnusedToolkit, TheSystemsCudnnIsUsedApartFromIt) {
    const std::string cudnn = R"("name": "libcudnn.so.8", "path": "/usr/lib/libcudnn.so.8")";
    EXPECT_TRUE(raises({pc(), mixed_cudnn, environment({extension_loading(cudart_in("/usr/lib"))})},
                       "note[cudnn-version-mismatch] cudnn", {"this cuDNN"}));
    EXPECT_TRUE(raises({pascal_with_cuda_13(), mixed_cudnn, environment({extension_loading(cudnn)})},
                       "warning[cudnn-version-mismatch] cudnn, " + std::string(one_line)));
}

TEST(UnusedToolkit, OfSeveralNotesTheMostTellingStays) {
    EXPECT_TRUE(raises({pc(), toolkit("11.8", "symlink"), compiler("gcc", "11.4.0"),
                        environment({gpu_package("torch", "2.5.1", "12.4")})},
                       "note[toolkit-framework-mismatch] toolkit", {"is fine"}));
}

}  // namespace
}  // namespace cudafit::test
