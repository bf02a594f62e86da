#include "core/check/checks.hpp"

#include <gtest/gtest.h>

namespace cudafit::check {
namespace {

// What cuInit gave for each value on one H100 with driver 580.178.04.
int init_result_for(const std::string& value) {
    const Gpu only{.uuid = "GPU-9148e996-24ae-8ffd-241f-0fc105396cb4", .mig_enabled = false};
    const DeviceSelection selection = select_devices(value, {only});
    return selection.repeated ? 101 : (selection.count == 0 ? 100 : 0);
}

TEST(VisibleDevices, ValuesThatShowTheGpu) {
    for (const char* value : {"0",
                              " 0",
                              "0 ",
                              "0,",
                              "0,1",
                              "0,-1",
                              "0,1,0",
                              "0,x",
                              "0x",
                              "00",
                              "+0",
                              "-0",
                              "0x1",
                              "0.0",
                              "0;1",
                              "0 1",
                              "0，1",
                              "4294967296",
                              "0\r",
                              "GPU-9148",
                              "GPU-9",
                              "GPU-9148E996-24AE",
                              "GPU-9148e99624ae",
                              "GPU-9148e996-24ae-8ffd-241f-0fc105396cb4x",
                              "MIG-9148e996-24ae-8ffd-241f-0fc105396cb4",
                              "GPU-9148,0",
                              "0,GPU-9148"}) {
        EXPECT_EQ(init_result_for(value), 0) << value;
    }
}

TEST(VisibleDevices, ValuesThatHideIt) {
    for (const char* value :
         {"",     "1",    "-1",         " ",        ",0",        "1,0",          "all",
          "none", "void", "NoDevFiles", "'0'",      "\"0\"",     "[0]",          "cuda:0",
          "GPU-", "GPU",  "gpu-9148",   "9148e996", " GPU-9148", "GPU-ffffffff", "GPU-ffffffff,0"}) {
        EXPECT_EQ(init_result_for(value), 100) << value;
    }
}

TEST(VisibleDevices, NamingItTwiceStopsCuda) {
    for (const char* value : {"0,0", "0, 0", "0,0,1", "GPU-9148,GPU-9148"})
        EXPECT_EQ(init_result_for(value), 101) << value;
}

TEST(VisibleDevices, AChineseCommaEndsTheList) {
    const DeviceSelection selection = select_devices("0，1", std::vector<Gpu>(2));
    EXPECT_EQ(selection.count, 1U);
    EXPECT_EQ(selection.ignored, "，1");
}

TEST(JitSwitch, OnlyTheNumberOneCounts) {
    for (const char* value : {"1", " 1", "01", "1x"}) EXPECT_TRUE(is_switched_on(value)) << value;
    for (const char* value : {"0", "2", "-1", "true", ""}) EXPECT_FALSE(is_switched_on(value)) << value;
}

}  // namespace
}  // namespace cudafit::check
