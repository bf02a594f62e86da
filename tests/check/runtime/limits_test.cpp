#include "support/snapshots.hpp"

namespace cudafit::test {
namespace {

std::string limit(const std::string& name, std::uint64_t mebibytes) {
    return R"("system": {"limits": {")" + name + "\": " + std::to_string(mebibytes << 20U) + "}}";
}

TEST(LimitRules, TooLittleAddressSpaceIsWhyCudaDoesNotStart) {
    EXPECT_TRUE(raises({probed_linux, gpu("8.6"), failing_driver(2), limit("address_space_bytes", 2048)},
                       "error[process-limit-too-low] ulimit -v", {"ulimit -v 2097152"}));
}

TEST(LimitRules, WhileCudaStartsATightLimitIsAWarning) {
    EXPECT_TRUE(raises({pc(), limit("address_space_bytes", 20000)}, "warning[process-limit-too-low] ulimit -v"));
    EXPECT_TRUE(raises_nothing({pc(), limit("address_space_bytes", 500000)}));
}

TEST(LimitRules, ASmallSharedMemoryMattersToPackagesWithWorkers) {
    const std::string torch = environment({gpu_package("torch", "2.6.0", "12.4")});
    EXPECT_TRUE(raises({pc(), limit("shared_memory_bytes", 64), torch}, "warning[shared-memory-too-small] /dev/shm",
                       {"64 MiB", "DataLoader"}));
    EXPECT_TRUE(raises_nothing({pc(), limit("shared_memory_bytes", 8192), torch}));
    EXPECT_TRUE(raises_nothing({pc(), limit("shared_memory_bytes", 64), environment({})}));
}

}  // namespace
}  // namespace cudafit::test
