#pragma once

#include <vector>

#include "core/model/gpu.hpp"

namespace cudafit::gpu {

struct Survey {
    Driver driver;          // state, error, call, version, cuda, source, library.path, library.load_error, nvml_*
    std::vector<Gpu> gpus;  // those that CUDA or NVML lists
};

enum class TestKernel { run, skip };

// Asks the driver and NVML, in a child process with a time limit.
Survey survey_driver(TestKernel test_kernel);

}  // namespace cudafit::gpu
