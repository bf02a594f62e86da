#pragma once

#include <string>
#include <vector>

#include "core/model/gpu.hpp"

namespace cudafit::check {

struct DeviceSelection {
    std::size_t count = 0;  // the GPUs that programs get
    bool repeated = false;  // one is named twice, so cuInit fails with error 101
    std::string ignored;    // the text that the driver skips
};

// Reads CUDA_VISIBLE_DEVICES as driver 580 was seen to; docs/check.md has the cases.
DeviceSelection select_devices(const std::string& value, const std::vector<Gpu>& gpus);

// Whether a switch such as CUDA_FORCE_PTX_JIT is on: the driver reads a number, and only 1 counts.
bool is_switched_on(const std::string& value);

}  // namespace cudafit::check
