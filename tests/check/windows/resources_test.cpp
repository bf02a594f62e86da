#include <cstdint>

#include "support/snapshots.hpp"

namespace cudafit::test {
namespace {

std::string gigabytes(std::uint64_t count) { return std::to_string(count << 30U); }

std::string laptop_memory(std::uint64_t physical, const std::string& page_file, std::uint64_t page_file_size) {
    return working_gpu("8.6", R"("memory_bytes": )" + gigabytes(6)) + R"(, "windows": {"memory": {"page_file": ")" +
           page_file + R"(", "physical_bytes": )" + gigabytes(physical) + R"(, "page_file_bytes": )" +
           gigabytes(page_file_size) + "}}";
}

std::string built_with_toolset(const std::string& toolset, const std::string& runtime) {
    return R"("windows": {"package_demands": [{"package": "onnxruntime-gpu",
        "vc_runtime": "C:\\conda\\msvcp140.dll", "toolset": ")" +
           toolset + R"(", "vc_runtime_version": ")" + runtime + "\"}]}";
}

TEST(WindowsResourceRules, TheRuntimeMustKnowTheMutexOfTheToolset) {
    EXPECT_TRUE(raises({windows_pc(), built_with_toolset("14.40", "14.39.33519")},
                       "warning[vc-runtime-too-old] onnxruntime-gpu",
                       {"14.39", R"(C:\conda\msvcp140.dll)", "14.40 or newer"}));
    EXPECT_TRUE(raises_nothing({windows_pc(), built_with_toolset("14.43", "14.40.33810")}));
    EXPECT_TRUE(raises_nothing({windows_pc(), built_with_toolset("14.39", "14.27.29016")}));
}

TEST(WindowsResourceRules, OneOldRuntimeIsToldOnce) {
    const std::string demands = built_with_toolset("14.43", "14.27");
    EXPECT_TRUE(raises({windows_pc(), demands, demands}, "warning[vc-runtime-too-old] onnxruntime-gpu"));
}

TEST(WindowsResourceRules, AMissingRuntimeIsANoteUntilAPackageFailsForIt) {
    constexpr std::string_view missing = R"("windows": {"vc_runtime_installed": false})";
    const std::string dll =
        binary("c10.dll", R"("format": "pe", "use": "on_import", "libraries": [{"name": "msvcp140.dll"}])");
    EXPECT_TRUE(raises({windows_pc(), missing}, "note[vc-runtime-missing] msvcp140.dll"));
    EXPECT_TRUE(raises({windows_pc(), missing, environment({package("torch", "2.5.1", binaries({dll}))})},
                       "error[library-missing] torch", {"msvcp140.dll"}));
    EXPECT_TRUE(raises_nothing({windows_pc(), R"("windows": {"vc_runtime_installed": true})"}));
}

// 4 GB for Windows, 6 for the GPU, and five processes of 1 GB each.
TEST(WindowsResourceRules, MemoryAndPageFileTogetherMustReachTheEstimate) {
    constexpr std::string_view too_small = "warning[pagefile-too-small] pagefile.sys";
    EXPECT_TRUE(raises({probed_windows, laptop_memory(8, "fixed", 6)}, too_small,
                       {"8 GB of memory", "6144 MB", "about 15 GB"}));
    EXPECT_TRUE(raises({probed_windows, laptop_memory(8, "none", 0)}, too_small, {"no page file"}));
    EXPECT_TRUE(raises_nothing({probed_windows, laptop_memory(8, "fixed", 7)}));
    EXPECT_TRUE(raises_nothing({probed_windows, laptop_memory(64, "none", 0)}));
    EXPECT_TRUE(raises_nothing({probed_windows, laptop_memory(8, "unknown", 0)}));
}

TEST(WindowsResourceRules, EachProcessCommitsThePackagesWritableSections) {
    const std::string torch =
        R"("windows": {"package_demands": [{"package": "torch", "committed_bytes": )" + gigabytes(2) + "}]}";
    EXPECT_TRUE(raises({probed_windows, laptop_memory(16, "fixed", 8), torch},
                       "warning[pagefile-too-small] pagefile.sys", {"about 25 GB"}));
    EXPECT_TRUE(raises_nothing({probed_windows, laptop_memory(16, "fixed", 9), torch}));
}

}  // namespace
}  // namespace cudafit::test
