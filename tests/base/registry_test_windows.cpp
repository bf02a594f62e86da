#include <gtest/gtest.h>

#include "system/registry.hpp"

namespace cudafit::registry {
namespace {

TEST(Registry, LongExpandableTextComesBackAsWritten) {
    const std::string key = R"(HKCU\Software\cudafit 测试)";
    const Value value{Value::Kind::expandable, R"(%USERPROFILE%\工具;)" + std::string(5000, 'x')};

    ASSERT_TRUE(write(key, "Path", value));
    EXPECT_EQ(read(key, "PATH"), value);
    EXPECT_EQ(values(key).at("Path"), value);

    EXPECT_TRUE(remove(key, "Path"));
    EXPECT_EQ(read(key, "Path"), std::nullopt);
    EXPECT_TRUE(remove(key, "Path"));
}

TEST(Registry, ExpandsOnlyKnownNames) {
    const Variables variables{{"CUDA_PATH", R"(D:\cuda)"}};

    EXPECT_EQ(expand(R"(%Cuda_Path%\bin;%OTHER%\bin)", variables), R"(D:\cuda\bin;%OTHER%\bin)");
    EXPECT_EQ(expand("50%;%CUDA_PATH%;9%", variables), R"(50%;D:\cuda;9%)");
}

}  // namespace
}  // namespace cudafit::registry
