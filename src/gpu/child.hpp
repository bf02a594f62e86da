#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <string>

#include "gpu/record.hpp"
#include "system/process.hpp"

// The driver is called in a child process, so that a hang or a crash is only a finding.
namespace cudafit::gpu {

// The hidden command that does a job.
inline constexpr std::string_view worker_command = "gpu-worker";

// How long one driver call may take: CUDAFIT_GPU_TIMEOUT seconds, or 15.
std::chrono::milliseconds call_limit();

// How to run one.
struct Child {
    Variables variables = current_variables();
    std::chrono::milliseconds silence_limit = call_limit();
    // Tearing a context down takes a while, and matters only if the GPU's memory is wanted next.
    bool await_exit = false;
    std::function<void(const Record&)> on_record;
};

struct ChildEnd {
    // `quit`: it left by itself, or never started, without saying that it was done.
    enum class How { done, quit, hung, crashed };
    How how = How::quit;
    int status = 0;
    std::map<int, std::string> calls;  // the last call begun, by GPU ordinal; -1 for calls about no one GPU
    std::string last_call;
    std::string output;  // the end of what it wrote besides records
};

// Runs this executable again to do `job`.
ChildEnd run_job(const Record& job, const Child& child);
// The child's side of that: does the job, and says that it is done. False if there is no such job.
// - "list-cuda": the driver and its GPUs. Fields: `properties`, `kernel`, and `gpu` to run the kernel there alone.
// - "list-nvml": NVML and its GPUs. With `readings` they are read too, and with `interval_ms` again and again,
//   `rounds` times if given.
// - "checks": see gpu/worker/checks.hpp.
bool do_job(const Record& job);

// Runs any program that writes records.
ChildEnd run_reporting(const std::vector<std::string>& command, const Child& child);

}  // namespace cudafit::gpu
