#include "gpu/readings.hpp"

#include <array>

#include "core/base/strings.hpp"

namespace cudafit::gpu {
namespace {

std::string process_key(std::size_t index, const std::string& field) { return field + "_" + std::to_string(index); }

}  // namespace

const std::vector<ReadingField>& reading_fields() {
    static const std::vector<ReadingField> fields{
        {"memory_total_bytes", &Readings::memory_total_bytes},
        {"memory_used_bytes", &Readings::memory_used_bytes},
        {"load_percent", &Readings::load_percent},
        {"fan_percent", &Readings::fan_percent},
        {"temperature_c", &Readings::temperature_c},
        {"slowdown_temperature_c", &Readings::slowdown_temperature_c},
        {"shutdown_temperature_c", &Readings::shutdown_temperature_c},
        {"power_mw", &Readings::power_mw},
        {"power_limit_mw", &Readings::power_limit_mw},
        {"clock_mhz", &Readings::clock_mhz},
        {"max_clock_mhz", &Readings::max_clock_mhz},
        {"memory_clock_mhz", &Readings::memory_clock_mhz},
        {"max_memory_clock_mhz", &Readings::max_memory_clock_mhz},
        {"performance_state", &Readings::performance_state},
        {"throttle_mask", &Readings::throttle_mask},
        {"link_generation", &Readings::link_generation},
        {"link_width", &Readings::link_width},
        {"max_link_generation", &Readings::max_link_generation},
        {"max_link_width", &Readings::max_link_width},
        {"card_link_generation", &Readings::card_link_generation},
        {"ecc_enabled", &Readings::ecc_enabled},
        {"ecc_corrected_errors", &Readings::ecc_corrected_errors},
        {"ecc_uncorrected_errors", &Readings::ecc_uncorrected_errors},
    };
    return fields;
}

std::vector<std::string> Readings::throttle_reasons() const {
    // NVML's nvmlClocksThrottleReason bits, lowest first.
    constexpr std::array names{"idle",    "clock-setting", "power-cap",   "hardware-slowdown", "sync-boost",
                               "thermal", "thermal",       "power-brake", "display-clock"};
    std::vector<std::string> reasons;
    for (std::size_t bit = 0; bit < names.size(); ++bit) {
        if ((throttle_mask.value_or(0) >> bit & 1) != 0) add_once<std::string>(reasons, names.at(bit));
    }
    return reasons;
}

void Readings::write_to(Record& record) const {
    for (const auto& field : reading_fields()) record.set(field.name, this->*field.member);
    if (!processes) return;
    record.set("processes", processes->size());
    for (std::size_t index = 0; index < processes->size(); ++index) {
        const GpuProcess& process = (*processes)[index];
        record.set(process_key(index, "pid"), process.pid).set(process_key(index, "name"), process.name);
        record.set(process_key(index, "memory"), process.memory_bytes);
    }
}

Readings Readings::from(const Record& record) {
    Readings readings;
    for (const auto& field : reading_fields()) readings.*field.member = record.number(field.name);
    if (!record.number("processes")) return readings;
    auto& listed = readings.processes.emplace();
    while (const auto pid = record.number(process_key(listed.size(), "pid"))) {
        const std::size_t index = listed.size();
        listed.push_back({*pid, record.text(process_key(index, "name")), record.number(process_key(index, "memory"))});
    }
    return readings;
}

}  // namespace cudafit::gpu
