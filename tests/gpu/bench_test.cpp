#include "gpu/suites/bench.hpp"

#include <gtest/gtest.h>

#include "gpu/suites/findings.hpp"

namespace cudafit::gpu {
namespace {

Card bench_card(const std::string& name, Capability capability, std::map<std::string, std::int64_t> properties) {
    return {.gpu = {.name = name, .capability = capability}, .ordinal = 0, .properties = std::move(properties)};
}

double peak_in_billions(const std::string& name, const Card& card, const Readings& link = {}) {
    return static_cast<double>(peak_for({.name = name, .value = 1, .readings = link}, card).value_or(0)) / 1e9;
}

TEST(Peaks, AreThoseOfTheDataSheets) {
    const Card h100 = bench_card("NVIDIA H100", {9, 0},
                                 {{"multiprocessors", 132},
                                  {"clock_khz", 1980000},
                                  {"memory_clock_khz", 2619000},
                                  {"memory_bus_bits", 5120},
                                  {"fp32_to_fp64_ratio", 2}});
    EXPECT_NEAR(peak_in_billions("fp32", h100), 67000, 500);
    EXPECT_NEAR(peak_in_billions("fp64", h100), 34000, 600);
    EXPECT_NEAR(2 * peak_in_billions("device-local", h100), 3350, 10);
    EXPECT_NEAR(peak_in_billions("host-to-device", h100, {.link_generation = 5, .link_width = 16}), 63, 0.1);

    const Card rtx4090 =
        bench_card("NVIDIA GeForce RTX 4090", {8, 9}, {{"multiprocessors", 128}, {"clock_khz", 2520000}});
    EXPECT_NEAR(peak_in_billions("fp32", rtx4090), 82600, 100);
    EXPECT_NEAR(peak_in_billions("cublas-fp16", rtx4090), 165200, 100);
    EXPECT_NEAR(peak_in_billions("cublas-tf32", rtx4090), 82600, 100);
}

TEST(Peaks, AreAbsentWhereTheFactsAre) {
    const Card future = bench_card("NVIDIA X", {19, 0}, {{"multiprocessors", 100}, {"clock_khz", 2000000}});
    for (const char* name : {"fp32", "fp64", "cublas-fp16", "device-local", "host-to-device", "peer"}) {
        EXPECT_FALSE(peak_for({.name = name, .value = 1}, future)) << name;
    }
}

TEST(Peaks, ALinkThatTheCopiesOutrunIsNotTheirs) {
    const Check copy{
        .name = "host-to-device",
        .end = Check::End::passed,
        .value = 380'000'000'000,
        .readings = {.link_generation = 4, .link_width = 1, .max_link_generation = 4, .max_link_width = 16}};
    const Card grace_hopper = bench_card("NVIDIA GH200", {9, 0}, {});
    EXPECT_FALSE(peak_for(copy, grace_hopper));
    EXPECT_TRUE(speed_findings({{copy}}, grace_hopper).empty());
}

}  // namespace
}  // namespace cudafit::gpu
