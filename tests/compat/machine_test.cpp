#include "compat/answers.hpp"

namespace cudafit::test {
namespace {

TEST(CompatMachine, EitherOfDriverAndCudaGivesTheOtherAndThePtx) {
    const compat::Machine by_number = driven_by("535.104.05");
    EXPECT_EQ(by_number.cuda, Version::parse("12.2"));
    EXPECT_EQ(by_number.ptx, Version::parse("8.2"));
    EXPECT_EQ(machine_with({R"("driver": {"cuda": "12.2"})"}).driver, Version::parse("535.54.03"));
    EXPECT_EQ(machine_with({working_driver("470.256.02", "12.4")}).ptx, Version::parse("8.4"));
}

TEST(CompatMachine, ItHasTheGpusInUseWhoseCapabilityIsKnown) {
    const compat::Machine machine =
        machine_with({working_gpu("8.9"), working_gpu("7.5"), working_gpu("8.9"),
                      working_gpu("6.1", R"("visible": false)"), working_gpu("9.0", R"("capability": null)")});
    EXPECT_EQ(machine.capabilities(), (std::vector<Capability>{{7, 5}, {8, 9}}));
}

TEST(CompatMachine, ItHasTheToolkitsThatCanCompileWithTheSelectedOneFirst) {
    const compat::Machine machine =
        machine_with({probed_linux, toolkit("11.8", ""), toolkit("12.1", "", R"("nvcc": "")"), toolkit("12.4")});
    ASSERT_EQ(machine.toolkits.size(), 2U);
    EXPECT_EQ(machine.toolkits.front().root, "/opt/cuda-12.4");
}

TEST(CompatMachine, TheNewestDriverIsTheLastForItsOldestGpuAndItsSystem) {
    const auto newest_cuda = [](Texts facts) { return compat::with_newest_driver(machine_with(facts)).cuda; };
    EXPECT_EQ(newest_cuda({pc("8.6"), working_gpu("6.1")}), Version::parse("13.0"));
    EXPECT_EQ(newest_cuda({gpu("8.6"), windows_version("7")}), Version::parse("11.4"));
}

TEST(CompatMachine, AJetsonHasAJetPack) {
    const auto nano = compat::jetpack_of(machine_with({gpu("5.3")})).value_or(compat::JetPack{});
    EXPECT_EQ(nano.version, Version::parse("4.6"));
    EXPECT_EQ(nano.last_cuda, Version::parse("10.2"));
    EXPECT_FALSE(compat::jetpack_of(machine_with({gpu("5.2")})));
}

TEST(CompatMachine, ItHasTheCudnnsThatABuildCanUse) {
    const compat::Machine machine = machine_with({R"("cudnns": [{"header_version": "8.6.0"},
        {"library_version": "9.1.0", "origin": "pip"}, {"library_version": "8.9.7", "origin": "system"}])"});
    ASSERT_EQ(machine.cudnns.size(), 1U);
    EXPECT_EQ(machine.cudnns.front().library_version, Version::parse("8.9.7"));
}

}  // namespace
}  // namespace cudafit::test
