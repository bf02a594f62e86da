#include "support/snapshots.hpp"

namespace cudafit::test {
namespace {

constexpr std::string_view store_alias = R"("windows": {"store_alias": "C:\\WindowsApps\\python.exe"})";

TEST(WindowsPythonRules, NoFrameworkExistsFor32BitPython) {
    EXPECT_TRUE(raises({windows_pc(), environment({}, R"("bits": 32)")}, "warning[python-32-bit] Python", {"64-bit"}));
    EXPECT_TRUE(
        raises({windows_pc(), environment({}, R"("bits": 32, "active": false)")}, "note[python-32-bit] Python"));
    EXPECT_TRUE(raises_nothing({windows_pc(), environment({}, R"("bits": 64)")}));
    EXPECT_TRUE(raises_nothing({windows_pc(), environment({})}));
}

TEST(WindowsPythonRules, TheStoreAliasWarnsOnlyWhenItHidesAPythonOnPath) {
    const std::string real = environment({}, R"("kind": "system", "interpreter": "C:\\Python311\\python.exe")");
    const std::string on_path = variable("PATH", R"(C:\WindowsApps;C:\Python311)");
    EXPECT_TRUE(raises({windows_pc(), store_alias, real, on_path}, "warning[python-store-alias] Python",
                       {R"(C:\Python311\python.exe)"}));
    EXPECT_TRUE(raises({windows_pc(), store_alias, real}, "note[python-store-alias] Python"));
    EXPECT_TRUE(raises({windows_pc(), store_alias}, "note[python-store-alias] Python", {"no Python is on Path"}));
    EXPECT_TRUE(raises_nothing({windows_pc(), real, on_path}));
}

TEST(WindowsPythonRules, FoldersThatCompilersWriteToShouldBeAscii) {
    constexpr std::string_view home = R"("system": {"home": "C:\\Users\\小明"})";
    constexpr std::string_view moved =
        R"("variables": {"TEMP": "C:\\t", "TMP": "C:\\t",
        "TORCH_EXTENSIONS_DIR": "C:\\e", "TRITON_CACHE_DIR": "C:\\c"})";
    EXPECT_TRUE(raises({windows_pc(), home, environment({})}, "warning[non-ascii-folder] TEMP", {"小明"}));
    EXPECT_TRUE(raises({windows_pc(), environment({}, R"("prefix": "D:\\项目\\env")")},
                       "warning[non-ascii-folder] TEMP", {"项目"}));
    EXPECT_TRUE(raises_nothing({windows_pc(), home, moved, environment({})}));
    EXPECT_TRUE(raises_nothing({windows_pc(), home}));
}

}  // namespace
}  // namespace cudafit::test
