#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gpu/record.hpp"

namespace cudafit::gpu {

// Absent where the card or its driver has no such sensor.
using Reading = std::optional<std::int64_t>;

struct GpuProcess {
    std::int64_t pid = 0;
    std::string name;
    Reading memory_bytes;
};

// Bits of NVML's nvmlClocksThrottleReason. Heat has two: the driver's and the card's own.
enum class Throttle { clock_setting = 0x2, power_cap = 0x4, slowdown = 0x8, thermal = 0x60, power_brake = 0x80 };

// What NVML says of one GPU at one moment.
struct Readings {
    Reading memory_total_bytes, memory_used_bytes;
    Reading load_percent, fan_percent;
    Reading temperature_c, slowdown_temperature_c, shutdown_temperature_c;
    Reading power_mw, power_limit_mw;
    Reading clock_mhz, max_clock_mhz, memory_clock_mhz, max_memory_clock_mhz;
    Reading performance_state;
    Reading throttle_mask;
    Reading link_generation, link_width;
    Reading max_link_generation, max_link_width;  // what this card can do in this slot
    Reading card_link_generation;                 // what it could do in any slot
    Reading ecc_enabled, ecc_corrected_errors, ecc_uncorrected_errors;
    std::optional<std::vector<GpuProcess>> processes;

    // Why the clocks are held down: "power-cap", "thermal" and the like.
    std::vector<std::string> throttle_reasons() const;
    bool throttled_by(Throttle reason) const { return (throttle_mask.value_or(0) & static_cast<int>(reason)) != 0; }

    void write_to(Record& record) const;
    static Readings from(const Record& record);
};

struct ReadingField {
    const char* name;
    Reading Readings::*member;
};

const std::vector<ReadingField>& reading_fields();

}  // namespace cudafit::gpu
