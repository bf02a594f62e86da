#include "support/snapshots.hpp"

namespace cudafit::test {
namespace {

TEST(ManagedRules, CondasRecordsNameWhatIsGone) {
    const std::string cupy = package("cupy", "13.6.0", R"("installer": "conda", "conda_name": "cupy-core")");
    const std::string records =
        R"("management": {"conda_packages": [{"name": "cupy-core", "lacks": ["fastrlock >=0.8.3"]}]})";
    EXPECT_TRUE(raises({environment({cupy}, records)}, "warning[python-package-missing] cupy", {"fastrlock >=0.8.3"}));
    EXPECT_TRUE(raises_nothing({environment({cupy, package("fastrlock", "0.8.3")}, records)}));
}

TEST(ManagedRules, AProjectsOwnListCountsButNotItsGroups) {
    const auto asking = [](const std::string& members) {
        return environment(
            {package("torch", "2.6.0")},
            R"("management": {"project": {"dependencies": [{"name": "torchvision", )" + members + "}]}}");
    };
    EXPECT_TRUE(raises({asking(R"("requirement": "torchvision")")}, "warning[python-package-missing] torchvision"));
    EXPECT_TRUE(raises_nothing({asking(R"("requirement": "torchvision", "group": "docs")")}));
    EXPECT_TRUE(raises_nothing({probed_linux, gpu("8.6"), working_driver("550.54.14", "12.4"),
                                asking(R"("requirement": "torchvision ; os_name == 'nt'")")}));
}

}  // namespace
}  // namespace cudafit::test
