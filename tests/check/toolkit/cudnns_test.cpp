#include "support/snapshots.hpp"

namespace cudafit::test {
namespace {

std::string cudnn_files(const std::string& header, const std::string& library,
                        const std::string& more = R"("origin": "system")") {
    std::string members = more;
    if (!header.empty()) members += R"(, "header": "/include/cudnn.h", "header_version": ")" + header + "\"";
    if (!library.empty()) members += R"(, "library": "/lib/libcudnn.so", "library_version": ")" + library + "\"";
    return R"("cudnns": [{)" + members + "}]";
}

std::string cudnn_in_12_4(const std::string& version, const std::string& cuda_major) {
    return toolkit("12.4") + "," + compiler("gcc", "11.4.0") + "," +
           cudnn_files(version, version, R"("toolkit_root": "/opt/cuda-12.4", "cuda_major": )" + cuda_major);
}

TEST(CudnnRules, AHeaderNeedsItsLibrary) {
    EXPECT_TRUE(
        raises({pc(), cudnn_files("8.9.7", "")}, "warning[library-missing] cudnn", {"8.9.7", "/include/cudnn.h"}));
    EXPECT_TRUE(raises({pc(), toolkit("12.4"), compiler("gcc", "11.4.0"), building, cudnn_files("8.9.7", "")},
                       "error[library-missing] cudnn"));
    EXPECT_TRUE(raises_nothing({pc(), cudnn_files("", "8.9.7")}));
    EXPECT_TRUE(raises_nothing({cudnn_files("8.9.7", "")}));
}

TEST(CudnnRules, HeaderAndLibraryMustBeOfOneSeries) {
    EXPECT_TRUE(raises({cudnn_files("8.9.7", "8.6.0")}, "warning[cudnn-version-mismatch] cudnn",
                       {"header of cuDNN 8.9.7", "library of cuDNN 8.6.0"}));
    EXPECT_TRUE(raises({cudnn_files("9.1.0", "8"), building}, "error[cudnn-version-mismatch] cudnn"));
    EXPECT_TRUE(raises_nothing({cudnn_files("8.9.7", "8.9.2")}));
    EXPECT_TRUE(raises_nothing({cudnn_files("8.9.7", "8")}));
}

TEST(CudnnRules, CopiesThatNoBuildUsesAreLeftAlone) {
    for (const char* place : {R"("origin": "pip")", R"("origin": "conda")", R"("toolkit_root": "/opt/cuda-11.8")"})
        EXPECT_TRUE(raises_nothing({toolkit("12.4"), cudnn_files("9.1.0", "8.6.0", place)})) << place;
}

TEST(CudnnRules, ItMustBeBuiltForTheToolkitsMajor) {
    EXPECT_TRUE(
        raises({pc(), cudnn_in_12_4("8.9.7", "11")}, "error[cudnn-version-mismatch] cudnn", {"CUDA 11", "CUDA 12.4"}));
    EXPECT_TRUE(raises({pc(), cudnn_in_12_4("8.9.7", "11"), environment({})}, "warning[cudnn-version-mismatch] cudnn"));
    EXPECT_TRUE(raises_nothing({pc(), cudnn_in_12_4("8.9.7", "12")}));
    EXPECT_TRUE(raises_nothing({pc(), cudnn_in_12_4("8.9.7", "null")}));
}

TEST(CudnnRules, ItIsJudgedAsThePlannerJudgesIt) {
    EXPECT_TRUE(raises({pc(), glibc("2.17"), cudnn_in_12_4("9.10.2", "12")}, "warning[glibc-too-old] cudnn", {"2.17"}));
    EXPECT_TRUE(raises({pc(), cudnn_in_12_4("7.6.5", "null")}, "warning[cudnn-version-mismatch] cudnn"));
    EXPECT_TRUE(raises_nothing({pc(), glibc("2.28"), cudnn_in_12_4("9.10.2", "12")}));
}

TEST(CudnnRules, LateReleasesDropGpusBeforeTuring) {
    EXPECT_TRUE(
        raises({pc("7.0"), cudnn_in_12_4("9.12.0", "12")}, "warning[gpu-too-old-for-build] cudnn", {"7.5", "Card70"}));
    EXPECT_TRUE(raises({pc("7.0"), cudnn_in_12_4("9.12.0", "12"), building}, "error[gpu-too-old-for-build] cudnn"));
    // No row of the table has this very release.
    EXPECT_TRUE(raises({pc("7.0"), cudnn_in_12_4("9.12.9", "12")}, "warning[gpu-too-old-for-build] cudnn"));
    EXPECT_TRUE(raises_nothing({pc("7.0"), cudnn_in_12_4("9.10.2", "12")}));
    EXPECT_TRUE(raises_nothing({pc("7.5"), cudnn_in_12_4("9.12.0", "12")}));
}

TEST(CudnnRules, APinnedOneThatWantsANewerDriverIsNotedAsThePlannerNotesIt) {
    const auto torch_with = [](const std::string& cudnn) {
        return environment({gpu_package("torch", "2.16.0+cu132", "13.2", "", R"("cudnn": ")" + cudnn + "\"")});
    };
    const std::string driver_580 = pc("8.9", "580.95.05", "13.0");
    EXPECT_TRUE(raises({driver_580, torch_with("9.28.1.4")}, "note[untested] torch", {"cuDNN 9.28", "driver 615"}));
    EXPECT_TRUE(raises_nothing({driver_580, torch_with("9.19.0")}));
    EXPECT_TRUE(raises_nothing({pc("8.9", "615.71.09", "13.4"), torch_with("9.28.1.4")}));
    EXPECT_TRUE(raises_nothing({windows_pc(), working_driver("581.15", "13.0"), torch_with("9.28.1.4")}));
}

}  // namespace
}  // namespace cudafit::test
