#include "core/compat/stated.hpp"

#include <gtest/gtest.h>

namespace cudafit::compat {
namespace {

TEST(CompatStated, AVersionReachesAFloorAsFarAsItIsGiven) {
    EXPECT_TRUE(reaches({525, 60, 13}, {525, 60, 13}));
    EXPECT_FALSE(reaches({525, 60, 11}, {525, 60, 13}));
    EXPECT_TRUE(reaches({525}, {525, 60, 13}));
    EXPECT_FALSE(reaches({520}, {525, 60, 13}));
}

TEST(CompatStated, RuntimesOfTwoReleasesClashOnlyBeforeCuda11) {
    EXPECT_TRUE(runtimes_clash({10, 1}, {10, 2}));
    EXPECT_TRUE(runtimes_clash({11, 0}, {10, 2}));
    EXPECT_FALSE(runtimes_clash({10, 2}, {10, 2}));
    EXPECT_FALSE(runtimes_clash({11, 0}, {11, 8}));
}

TEST(CompatStated, ABuildHasWheelsForWholeSeriesOfPython) {
    const catalog::Build build{.first_python = {3, 9}, .last_python = {3, 13}};
    EXPECT_FALSE(has_wheel_for(build, {3, 8, 20}));
    EXPECT_TRUE(has_wheel_for(build, {3, 9}));
    EXPECT_TRUE(has_wheel_for(build, {3, 13, 5}));
    EXPECT_FALSE(has_wheel_for(build, {3, 14}));
}

}  // namespace
}  // namespace cudafit::compat
