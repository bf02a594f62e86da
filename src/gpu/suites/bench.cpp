#include "gpu/suites/bench.hpp"

#include <algorithm>
#include <array>

#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/table.hpp"
#include "gpu/suites/installed_libraries.hpp"

namespace cudafit::gpu {
namespace {

// Turing's GTX 16, MX and T-series workstation cards have none.
bool has_tensor_cores(const Gpu& gpu) {
    if (gpu.capability != Capability{7, 5}) return gpu.capability >= Capability{7, 0};
    return contains(gpu.name, "RTX") || gpu.name.ends_with(" T4") || gpu.name.ends_with(" T4G");
}

std::vector<Check> bench_plan(const Card& card, bool baseline) {
    std::vector<std::string> names{"host-to-device", "device-to-host", "host-to-device-pageable",
                                   "device-to-host-pageable"};
    append(names, {"device-local", "launch-latency", "fp32"});
    if (baseline) names.emplace_back("fp32-baseline");
    append(names, {"fp64", "cublas-fp32"});
    if (card.gpu.capability >= Capability{8, 0}) append(names, {"cublas-tf32", "cublas-bf16"});
    if (has_tensor_cores(card.gpu)) names.emplace_back("cublas-fp16");
    return plan_for(*card.ordinal, names);
}

Reading link_peak(const Readings& under_load, const Card& card) {
    // Bytes a second on one lane of each generation, after the line code.
    constexpr std::array<std::int64_t, 6> lane{250'000'000,   500'000'000,   984'615'385,
                                               1'969'230'769, 3'938'461'538, 7'562'500'000};
    const auto generation = under_load.link_generation.value_or(0);
    if (card.property("integrated") == 1 || !under_load.link_width || generation < 1 || generation > std::ssize(lane))
        return {};
    return lane.at(generation - 1) * *under_load.link_width;
}

// The memory moves data on both edges of its clock, and a copy both reads and writes each byte.
Reading local_copy_peak(const Card& card) {
    const auto clock = card.property("memory_clock_khz");
    const auto bits = card.property("memory_bus_bits");
    return clock && bits ? Reading(*clock * 1000 * *bits / 8) : std::nullopt;
}

// On one multiprocessor, counting a fused multiply-add as two.
std::optional<double> operations_per_clock(const std::string& name, const Card& card) {
    if (is_among(name, std::array{"cublas-tf32", "cublas-fp16", "cublas-bf16"})) {
        const auto capability = card.gpu.capability.value_or(Capability{}).text();
        const auto* row = catalog::table("gpu/tensor_cores").find("capability", capability);
        const char* column = contains(card.gpu.name, "GeForce") ? "geforce_operations" : "operations";
        const auto operations = row != nullptr ? row->number(column) : std::nullopt;
        return operations ? std::optional(*operations / (name == "cublas-tf32" ? 2.0 : 1.0)) : std::nullopt;
    }
    const auto cores = card.cores_per_multiprocessor();
    const auto slowdown = name == "fp64" ? card.property("fp32_to_fp64_ratio").value_or(0) : 1;
    return cores && slowdown > 0 ? std::optional(2.0 * *cores / static_cast<double>(slowdown)) : std::nullopt;
}

Reading unchecked_peak(const Check& measurement, const Card& card) {
    const std::string& name = measurement.name;
    if (name.starts_with("host-to-device") || name.starts_with("device-to-host")) {
        const Reading link = link_peak(measurement.readings, card);
        // Faster than its PCIe link: the card has another way to the host, as Grace Hopper has.
        return measurement.value > link ? std::nullopt : link;
    }
    if (name == "device-local") return local_copy_peak(card);
    if (!name.starts_with("fp") && !name.starts_with("cublas")) return {};
    const auto each = operations_per_clock(name, card);
    const auto clocks = card.property("multiprocessors").value_or(0) * card.property("clock_khz").value_or(0) * 1000;
    return each ? Reading(static_cast<std::int64_t>(*each * static_cast<double>(clocks))) : std::nullopt;
}

}  // namespace

const Check* BenchResults::find(int ordinal, std::string_view name) const {
    const Check* found =
        find_first(measurements, [&](const Check& check) { return check.gpu == ordinal && check.name == name; });
    return found != nullptr && found->passed() ? found : nullptr;
}

BenchResults run_bench(const Inventory& inventory, const Snapshot& snapshot, bool baseline,
                       const OnProgress& on_progress) {
    BenchResults results;
    std::vector<int> healthy;
    for (const int ordinal : inventory.ordinals()) {
        const auto plan = bench_plan(inventory.cards.at(ordinal), baseline);
        append(results.measurements, run_checks_with_libraries(plan, snapshot, {}, on_progress));
        if (results.find(ordinal, "device-local") != nullptr) healthy.push_back(ordinal);
    }
    append(results.measurements, run_checks(peer_plan("peer", healthy), {}, {}, on_progress));
    std::ranges::stable_sort(results.measurements, {}, &Check::gpu);
    results.cpu = measure_cpu_rate();
    return results;
}

Reading peak_for(const Check& measurement, const Card& card) {
    const Reading peak = unchecked_peak(measurement, card);
    return peak > 0 ? peak : std::nullopt;
}

std::optional<double> share_of_peak(const Check& measurement, const Card& card) {
    const Reading peak = peak_for(measurement, card);
    if (!peak || !measurement.value) return std::nullopt;
    return static_cast<double>(*measurement.value) / static_cast<double>(*peak);
}

}  // namespace cudafit::gpu
