#include "support/snapshots.hpp"

namespace cudafit::test {
namespace {

std::string cuda_12_on_path() {
    return toolkit("12.5", "PATH", R"("root": "C:\\cuda")") + "," + compiler("msvc", "19.39") + "," +
           variable("PATH", R"(C:\cuda\bin)");
}

std::string cudnn_dll(const std::string& members) { return R"("windows": {"cudnn_dlls": [{)" + members + "}]}"; }

std::string cudnn_in_bin(const std::string& more = R"("cuda_major": 12)") {
    return cudnn_dll(R"("path": "C:\\cuda\\bin\\cudnn64_8.dll", "toolkit_root": "C:\\cuda", )" + more);
}

TEST(WindowsCudnnRules, ItsDllsBelongInTheToolkitsBin) {
    const std::string in_lib = cudnn_dll(R"("path": "C:\\cuda\\lib\\cudnn64_8.dll", "toolkit_root": "C:\\cuda")");
    EXPECT_TRUE(raises({windows_pc(), cuda_12_on_path(), in_lib}, "warning[cudnn-misplaced] cudnn",
                       {R"(belong in C:\cuda\bin)", R"(C:\cuda\lib\cudnn64_8.dll)"}));
    EXPECT_TRUE(raises_nothing({windows_pc(), cuda_12_on_path(), cudnn_in_bin()}));
    EXPECT_TRUE(raises_nothing({windows_pc(), cuda_12_on_path(), in_lib, cudnn_in_bin()}));
    EXPECT_TRUE(raises_nothing({windows_pc(), cuda_12_on_path(),
                                cudnn_dll(R"("path": "C:\\old\\lib\\cudnn64_8.dll", "toolkit_root": "C:\\old")")}));
}

TEST(WindowsCudnnRules, AMisplacedDllIsNotAlsoCalledMissing) {
    EXPECT_TRUE(raises(
        {windows_pc(), cuda_12_on_path(), R"("cudnns": [{"header_version": "8.9.7", "toolkit_root": "C:\\cuda"}])",
         cudnn_dll(R"("path": "C:\\cuda\\lib\\cudnn64_8.dll", "toolkit_root": "C:\\cuda")")},
        "warning[cudnn-misplaced] cudnn"));
}

TEST(WindowsCudnnRules, ACopyOfItsOwnMustBeOnPathIfItIsForThisCuda) {
    const std::string installed = cudnn_dll(R"("path": "C:\\CUDNN\\v9.5\\bin\\12.6\\cudnn64_9.dll")");
    EXPECT_TRUE(raises({windows_pc(), cuda_12_on_path(), installed}, "warning[cudnn-not-on-path] cudnn",
                       {R"(C:\CUDNN\v9.5\bin\12.6)"}));
    EXPECT_TRUE(raises_nothing({windows_pc(), installed, variable("PATH", R"(C:\CUDNN\v9.5\bin\12.6)")}));
    EXPECT_TRUE(raises_nothing(
        {windows_pc(), cuda_12_on_path(), cudnn_dll(R"("path": "C:\\CUDNN\\v9.5\\bin\\11.8\\cudnn64_9.dll")")}));
}

TEST(WindowsCudnnRules, FilesThatWereNotCopiedAreNamed) {
    EXPECT_TRUE(
        raises({windows_pc(), cuda_12_on_path(), cudnn_in_bin(R"("missing_parts": ["cudnn_ops_infer64_8.dll"])")},
               "warning[cudnn-incomplete] cudnn", {"cudnn_ops_infer64_8.dll"}));
    EXPECT_TRUE(
        raises({windows_pc(), cuda_12_on_path(), cudnn_in_bin(R"("missing_build_files": ["include\\cudnn.h"])")},
               "warning[cudnn-incomplete] cudnn", {R"(include\cudnn.h)", "cannot be built"}));
}

TEST(WindowsCudnnRules, ACudnnThatImportsZlibwapiNeedsThe64BitOne) {
    const std::string imports = R"("imports_zlibwapi": true)";
    const std::string found = imports + R"(, "zlibwapi": "C:\\Windows\\zlibwapi.dll")";
    EXPECT_TRUE(raises({windows_pc(), cuda_12_on_path(), cudnn_in_bin(imports)},
                       "warning[library-missing] zlibwapi.dll", {"missing"}));
    EXPECT_TRUE(raises({windows_pc(), cuda_12_on_path(), cudnn_in_bin(found + R"(, "zlibwapi_is_32_bit": true)")},
                       "warning[library-missing] zlibwapi.dll", {"32-bit"}));
    EXPECT_TRUE(raises_nothing({windows_pc(), cuda_12_on_path(), cudnn_in_bin(found)}));
}

TEST(WindowsCudnnRules, SomeReleasesNeedZlibwapiWithoutImportingIt) {
    const auto release = [](const std::string& version) {
        return R"("cudnns": [{"library": "C:\\cuda\\bin\\cudnn64_8.dll", "library_version": ")" + version + "\"}]";
    };
    EXPECT_TRUE(raises({windows_pc(), cuda_12_on_path(), cudnn_in_bin(), release("8.9.3")},
                       "warning[library-missing] zlibwapi.dll"));
    for (const char* version : {"8.2.4", "8.9.7", "8"})
        EXPECT_TRUE(raises_nothing({windows_pc(), cuda_12_on_path(), cudnn_in_bin(), release(version)})) << version;
}

}  // namespace
}  // namespace cudafit::test
