#pragma once

#include <functional>

#include "gpu/check.hpp"
#include "gpu/worker/device.hpp"

// The checks of `test` and `bench`. Each has its GPU's context current. It need not look at failed calls: whatever it
// returns, a failure left in `device.call` becomes its outcome.
namespace cudafit::gpu {

// Does the checks of the field `plan` in order, until a call fails.
void checks_job(const Record& job);

// What one check works with.
struct Trial {
    Device& device;
    Device* peer;
    const Record& job;
    std::function<Readings()> read_sensors;
    Buffer& pinned;  // kept from one check to the next, as pinning memory is slow
};

void report_progress(double fraction, Reading temperature_c = {});
// `status_name` is the library's name for the error, or null.
Check failed_call(const CallFailure& failure, const char* status_name);

inline constexpr double usual_batch_seconds = 0.02;

struct Timing {
    double seconds = 0;  // for one run
    Readings readings;

    // Gives a passed check its rate.
    Check rate(Check check, double amount) const;
};

// The GPU's time for one run of `queue`: after a warm-up, the median of three batches. Reads the sensors under load.
Timing time_on_gpu(Trial& trial, const std::function<void()>& queue, double batch_seconds = usual_batch_seconds);

Check test_compilation(Trial& trial);
Check test_copies(Trial& trial);
// Tests `memory_bytes`, all that is free if that is -1, or a default amount.
Check test_memory(Trial& trial);
Check test_arithmetic(Trial& trial);
Check test_matrix_product(Trial& trial);
Check test_peer_copy(Trial& trial);
// For `seconds`.
Check test_under_stress(Trial& trial);

// Does `test` with the file that the job's field "cublas" or "cudnn" names, or else with one that the system's loader
// finds. Skipped if there is no such library, failed if it does not load.
Check with_library(const Record& job, const std::string& name, const std::function<Check(const DynamicLibrary&)>& test);
// `namer` is the library's function that names a status.
Check failed_library_call(const CallFailure& failure, const DynamicLibrary& library, const char* namer);
// "12.4.5" from 120405, where the major version counts in `major_unit`.
std::string library_version(int number, int major_unit);
Check test_cublas(Trial& trial);
Check test_cudnn(Trial& trial);
enum class CublasMode { fp32, tf32, fp16, bf16 };
Check measure_cublas(Trial& trial, CublasMode mode);

enum class Direction { to_gpu, to_host };
enum class HostMemory { pinned, pageable };
Check measure_host_copy(Trial& trial, Direction direction, HostMemory memory);
Check measure_local_copy(Trial& trial);
Check measure_peer_copy(Trial& trial);
Check measure_launch_latency(Trial& trial);
// Our own matrix kernels: the best that this card and driver can run, or the one that all can.
enum class KernelChoice { best, baseline };
Check measure_fp32(Trial& trial, KernelChoice choice);
Check measure_fp64(Trial& trial);

}  // namespace cudafit::gpu
