#include "support/snapshots.hpp"

namespace cudafit::test {
namespace {

// A package whose one file is known to be loaded, and leads to these libraries.
std::string framework(const std::string& name, const std::string& libraries,
                      const std::string& more = R"("format": "elf")") {
    const std::string file =
        binary("/env/lib/core.so", R"("use": "on_import", "libraries": [)" + libraries + "], " + more);
    return gpu_package(name, "2.5.1", "12.4", "", R"("cudnn": "9.1.0", )" + binaries({file}));
}

std::string torch_loading(const std::string& libraries) { return environment({framework("torch", libraries)}); }

std::string extension(const std::string& name, const std::string& members) {
    return binary("/env/lib/pointops/" + name, R"("use": "extension", )" + members);
}

std::string beside_torch(Texts files, std::string_view name = "pointops") {
    return environment(
        {gpu_package("torch", "2.5.1", "12.4", "", R"("cxx11_abi": false)"), package(name, "1.0", binaries(files))});
}

constexpr const char* lacks_cudart = R"("libraries": [{"name": "libcudart.so.11.0"}])";
constexpr const char* lacks_torch_symbol =
    R"("missing_symbols": ["_ZN3c104cuda9SetDeviceEi"], "missing_symbol_count": 3)";

TEST(LibraryRules, AFrameworkNeedsAllItsLibraries) {
    EXPECT_TRUE(raises({pc(), torch_loading(R"({"name": "libcudnn.so.9"}, {"name": "libgomp.so.1"})")},
                       "error[library-missing] torch", {"cannot load", "libcudnn.so.9", "libgomp.so.1"}));
    EXPECT_TRUE(
        raises_nothing({pc(), torch_loading(R"({"name": "libcudnn.so.9", "path": "/env/lib/libcudnn.so.9"})")}));
    EXPECT_TRUE(raises_nothing({pc(), torch_loading(R"({"name": "libcudnn.so.9", "need": "optional"})")}));
}

TEST(LibraryRules, TheDriversAndPythonsLibrariesAreNotItsToFind) {
    EXPECT_TRUE(raises_nothing({pc(), torch_loading(R"({"name": "libcuda.so.1"}, {"name": "libpython3.11.so.1.0"})")}));
}

TEST(LibraryRules, WhatIsKnownOfAMissingLibraryIsTold) {
    EXPECT_TRUE(raises({pc(), torch_loading(R"({"name": "libcudnn.so.9", "owner": "nvidia-cudnn-cu12"})")},
                       "error[library-missing] torch", {"nvidia-cudnn-cu12", "gone"}));
    EXPECT_TRUE(raises({pc(), torch_loading(R"({"name": "libcudnn.so.9", "other_copy": "/opt/cudnn/libcudnn.so.9"})")},
                       "error[library-missing] torch", {"/opt/cudnn/libcudnn.so.9"}));
    EXPECT_TRUE(raises({windows_pc(), environment({framework("torch", R"({"name": "cudnn64_9.dll"})",
                                                             R"("format": "pe", "ignores_path": true)")})},
                       "error[library-missing] torch", {"cudnn64_9.dll", "error 126", "Python 3.8"}));
}

TEST(LibraryRules, ALibraryForTheGpuAloneOnlyWarnsWhereThereIsNone) {
    const std::string tensorflow =
        environment({framework("tensorflow", R"({"name": "libcudnn.so.9", "need": "for_gpu"})")});
    EXPECT_TRUE(raises({pc(), tensorflow}, "error[library-missing] tensorflow", {"cannot use the GPU"}));
    EXPECT_TRUE(raises({probed_linux, tensorflow}, "warning[library-missing] tensorflow, note[no-gpu] gpu"));
    EXPECT_TRUE(raises({probed_linux, torch_loading(R"({"name": "libcudnn.so.9"})")},
                       "error[library-missing] torch, note[no-gpu] gpu"));
}

TEST(LibraryRules, LibrariesInNvidiasWheelsCanBeLoadedFirst) {
    const std::string in_wheel =
        R"({"name": "libcudnn.so.9", "need": "for_gpu", "other_copy": "/env/site-packages/nvidia/libcudnn.so.9"})";
    EXPECT_TRUE(raises({pc(), environment({framework("onnxruntime-gpu", in_wheel)})},
                       "note[library-needs-preload] onnxruntime-gpu", {"preload_dlls()"}));
    EXPECT_TRUE(
        raises({pc(), environment({framework("onnxruntime-gpu", R"({"name": "libcudnn.so.9", "need": "for_gpu"})")})},
               "error[library-missing] onnxruntime-gpu"));
    EXPECT_TRUE(raises({pc(), environment({framework("tensorflow", in_wheel), package("torch", "2.5.1")})},
                       "warning[library-missing] tensorflow", {"imports torch first"}));
    EXPECT_TRUE(raises({pc(), environment({framework("tensorflow", in_wheel)})}, "error[library-missing] tensorflow"));
}

TEST(LibraryRules, ALibraryThatLacksSymbolsIsTooOldOrHidesABetterOne) {
    const std::string old_copy =
        R"({"name": "libnvJitLink.so.12", "path": "/opt/cuda/libnvJitLink.so.12", "route": "variable",
        "variable": "LD_LIBRARY_PATH", "entry": "/opt/cuda", "needed_by": "/env/lib/libcusparse.so.12")";
    const std::string lacking = old_copy + R"(, "lacking": ["__nvJitLinkAddData_12_4"])";
    const std::string behind = R"(, "other_copy": "/env/lib/libnvJitLink.so.12"})";
    EXPECT_TRUE(raises({pc(), torch_loading(lacking + "}")}, "error[library-too-old] torch",
                       {"__nvJitLinkAddData_12_4", "libcusparse.so.12"}));
    EXPECT_TRUE(raises({pc(), torch_loading(lacking + behind)}, "error[library-shadowed] torch",
                       {"LD_LIBRARY_PATH", "/opt/cuda/libnvJitLink.so.12", "/env/lib/libnvJitLink.so.12"}));
    EXPECT_TRUE(raises_nothing({pc(), torch_loading(old_copy + behind)}));
}

TEST(LibraryRules, CudnnMustBeAsNewAsTheOneBuiltWithAndForItsCuda) {
    const std::string cudnn = R"({"name": "libcudnn.so.9", "path": "/usr/lib/libcudnn.so.9", )";
    EXPECT_TRUE(raises({pc(), torch_loading(cudnn + R"("cudnn": "9.0.0"})")}, "error[cudnn-version-mismatch] torch",
                       {"cuDNN 9.0.0", "built with 9.1"}));
    EXPECT_TRUE(raises({pc(), torch_loading(cudnn + R"("cudnn": "9.1.0", "cuda_major": 11})")},
                       "warning[cudnn-version-mismatch] torch", {"CUDA 12", "CUDA 11"}));
    EXPECT_TRUE(raises_nothing({pc(), torch_loading(cudnn + R"("cudnn": "9.1.0", "cuda_major": 12})")}));
    EXPECT_TRUE(raises_nothing({pc(), torch_loading(cudnn + R"("cudnn": "9.10.2"})")}));
}

TEST(LibraryRules, ACudnnThatHidesTheEnvironmentsOwnIsTheCause) {
    const std::string cudnn =
        R"({"name": "libcudnn.so.9", "path": "/opt/libcudnn.so.9", "other_copy": "/env/lib/libcudnn.so.9", )";
    EXPECT_TRUE(raises({pc(), torch_loading(cudnn + R"("cudnn": "9.0.0"})")},
                       "error[library-shadowed] torch {error[cudnn-version-mismatch] torch}"));
    EXPECT_TRUE(raises({pc(), torch_loading(cudnn + R"("cuda_major": 11})")},
                       "warning[library-shadowed] torch {warning[cudnn-version-mismatch] torch}"));
}

TEST(LibraryRules, ADamagedFileIsToldOnceWithThePackageThatItBreaks) {
    const std::string cut = R"("damage": {"kind": "cut", "size": 1000, "expected_size": 5000})";
    const std::string cublas =
        package("nvidia-cublas-cu12", "12.4.5.8", binaries({binary("/env/lib/libcublas.so.12", cut)}));
    const std::string torch =
        framework("torch", R"({"name": "libcublas.so.12", "path": "/env/lib/libcublas.so.12", )" + cut + "}");
    EXPECT_TRUE(raises({pc(), environment({cublas, torch})}, "error[library-corrupt] torch",
                       {"libcublas.so.12 is cut short", "1000", "5000", "Bus error"}));
    EXPECT_TRUE(raises({pc(), environment({cublas})}, "error[library-corrupt] nvidia-cublas-cu12"));
    EXPECT_TRUE(raises({pc(), beside_torch({extension("_C.so", R"("damage": {"kind": "gpu_code"})")})},
                       "error[library-corrupt] pointops", {"_C.so is damaged"}));
}

TEST(LibraryRules, FilesMustNotAskForANewerGlibc) {
    const std::string torch = environment({framework("torch", "", R"("glibc": "2.28")")});
    EXPECT_TRUE(raises({pc(), glibc("2.27"), torch}, "error[glibc-too-old] torch", {"glibc 2.27", "2.28 or newer"}));
    EXPECT_TRUE(raises_nothing({pc(), glibc("2.28"), torch}));
    EXPECT_TRUE(raises_nothing({pc(), torch}));
}

TEST(LibraryRules, TheGlibcOfLibrariesCountsUnlessTheyAreTheSystems) {
    const std::string cublas =
        R"({"name": "libcublas.so.12", "path": "/lib/libcublas.so.12", "glibc": "2.27", "route": )";
    EXPECT_TRUE(raises({pc(), glibc("2.17"), torch_loading(cublas + R"("rpath"})")}, "error[glibc-too-old] torch",
                       {"libcublas.so.12"}));
    EXPECT_TRUE(raises_nothing({pc(), glibc("2.17"), torch_loading(cublas + R"("cache"})")}));
}

TEST(LibraryRules, TheWheelsTagTellsItsGlibcUntilItsFilesAreRead) {
    const std::string tag = R"("wheel_tags": ["cp311-cp311-manylinux_2_28_x86_64"])";
    const std::string torch = environment({gpu_package("torch", "2.6.0", "12.4", "", tag)});
    EXPECT_TRUE(
        raises({pc(), glibc("2.17"), torch}, "error[glibc-too-old] torch", {"2.28 or newer", "manylinux_2_28"}));
    EXPECT_TRUE(raises_nothing({pc(), glibc("2.28"), torch}));
    const std::string files = binaries({binary("/env/lib/core.so", R"("use": "on_import", "glibc": "2.17")")});
    EXPECT_TRUE(raises_nothing(
        {pc(), glibc("2.17"), environment({gpu_package("torch", "2.6.0", "12.4", "", tag + "," + files)})}));
}

TEST(LibraryRules, AnUnknownPackageIsBrokenOnlyIfNoneOfItsFilesLoads) {
    EXPECT_TRUE(raises({pc(), beside_torch({extension("_C.so", lacks_cudart)})}, "error[library-missing] pointops",
                       {"libcudart.so.11.0"}));
    EXPECT_TRUE(
        raises_nothing({pc(), beside_torch({extension("_C.so", lacks_cudart), binary("/env/lib/pointops/cpu.so")})}));
    EXPECT_TRUE(
        raises_nothing({pc(), beside_torch({extension("_C.so", R"("libraries": [{"name": "libavcodec.so.58"}])")})}));
}

TEST(LibraryRules, FilesThatPythonNeedNotImportGetANote) {
    EXPECT_TRUE(raises({pc(), beside_torch({binary("/env/lib/plugin.so", lacks_cudart)})},
                       "note[library-missing] pointops", {"only if you need it"}));
    EXPECT_TRUE(raises({pc(), glibc("2.17"), beside_torch({binary("/env/lib/plugin.so", R"("glibc": "2.28")")})},
                       "note[glibc-too-old] pointops"));
    EXPECT_TRUE(raises({pc(), beside_torch({binary("/env/lib/torch_ops.so", lacks_torch_symbol)})},
                       "note[extension-abi-mismatch] pointops"));
    EXPECT_TRUE(raises({pc("8.9"), beside_torch({extension("_C.so", lacks_torch_symbol)}, "torchao")},
                       "note[extension-abi-mismatch] torchao"));
}

TEST(LibraryRules, AnExtensionNeedsTheSymbolsOfItsTorch) {
    EXPECT_TRUE(
        raises({pc(), beside_torch({extension("_C.so", lacks_torch_symbol), binary("/env/lib/pointops/cpu.so")})},
               "error[extension-abi-mismatch] pointops", {"2.5.1", "(3)", "_ZN3c104cuda9SetDeviceEi"}));
    EXPECT_TRUE(
        raises({pc(), beside_torch({extension("_C.so", R"("missing_symbols": ["_ZN3c105ErrorC2ENSt7__cxx11E"])")})},
               "error[extension-abi-mismatch] pointops", {"cxx11abiFALSE"}));
}

TEST(LibraryRules, VariantsForOtherReleasesAreNoFault) {
    EXPECT_TRUE(raises_nothing({pc(), beside_torch({extension("ops_cuda118.so", lacks_torch_symbol),
                                                    binary("/env/lib/pointops/ops_cuda124.so")})}));
    EXPECT_TRUE(raises_nothing({pc(), beside_torch({extension("ops_torch23.so", lacks_torch_symbol),
                                                    extension("ops_torch24.so", lacks_torch_symbol)})}));
}

TEST(LibraryRules, AnyFaultOfAnOptionalFileIsANote) {
    const auto plugin_loading = [](const std::string& members) {
        return beside_torch(
            {binary("/env/lib/plugin.so",
                    R"("libraries": [{"name": "libcublas.so.12", "path": "/opt/libcublas.so.12", )" + members + "}]")});
    };
    const std::string lacking = R"("lacking": ["cublasGemmEx_64"])";
    EXPECT_TRUE(raises({pc(), plugin_loading(lacking)}, "note[library-too-old] pointops"));
    EXPECT_TRUE(raises({pc(), plugin_loading(lacking + R"(, "other_copy": "/env/lib/libcublas.so.12")")},
                       "note[library-shadowed] pointops"));
    EXPECT_TRUE(raises({pc(), plugin_loading(R"("damage": {"kind": "headers"})")}, "note[library-corrupt] pointops"));
}

TEST(LibraryRules, ACudnnFromElsewhereMayStandInForOneThatWasDeleted) {
    EXPECT_TRUE(raises({pc(), torch_loading(R"({"name": "libcudnn.so.9", "path": "/usr/lib/libcudnn.so.9",
        "cudnn": "9.0.0", "owner": "nvidia-cudnn-cu12"})")},
                       "error[cudnn-version-mismatch] torch", {"nvidia-cudnn-cu12", "gone"}));
}

TEST(LibraryRules, PreloadingAlsoReplacesTheSystemsCudnn) {
    EXPECT_TRUE(raises({pc(), environment({framework("onnxruntime-gpu", R"(
        {"name": "libcublas.so.12", "need": "for_gpu", "other_copy": "/env/site-packages/nvidia/libcublas.so.12"},
        {"name": "libcudnn.so.9", "path": "/usr/lib/libcudnn.so.9", "cudnn": "9.0.0"})")})},
                       "note[library-needs-preload] onnxruntime-gpu"));
}

}  // namespace
}  // namespace cudafit::test
