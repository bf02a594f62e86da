#include "core/model/windows.hpp"

#include <gtest/gtest.h>

namespace cudafit {
namespace {

TEST(WindowsDriverVersion, BecomesNvidiasNumber) {
    EXPECT_EQ(nvidia_driver_version({32, 0, 15, 5599})->text(), "555.99");
    EXPECT_EQ(nvidia_driver_version({26, 21, 14, 3160})->text(), "431.60");
    EXPECT_EQ(nvidia_driver_version({31, 0, 15, 2802})->text(), "528.02");
    EXPECT_EQ(nvidia_driver_version({9, 18, 13, 697})->text(), "306.97");
    EXPECT_EQ(nvidia_driver_version({555, 99}), std::nullopt);
}

}  // namespace
}  // namespace cudafit
