#pragma once

#include <chrono>
#include <mutex>
#include <nlohmann/json_fwd.hpp>

#include "cli/command.hpp"
#include "core/model/finding.hpp"
#include "core/model/snapshot.hpp"
#include "gpu/inventory.hpp"
#include "gpu/runner.hpp"

// What `devices`, `test` and `bench` share.
namespace cudafit::cli {

struct GpuMachine {
    gpu::Inventory inventory;
    Snapshot snapshot;  // with a Python environment only under --python
};

Result<GpuMachine> look_at_gpus(const Invocation& invocation);

// Why CUDA has no GPU to use, as `check` would put it. If one is `needed`, the first finding is an error.
Diagnosis diagnose_missing_gpu(const GpuMachine& machine, bool needed);
// A finding for each check that went wrong. What a compiler, library or framework wrote is explained first.
std::vector<Finding> failure_findings(const std::vector<gpu::Check>& checks, const GpuMachine& machine);

// Prints the diagnosis with what `write` or `add_keys` puts before it, and returns the exit status.
int finish_gpu_command(const Invocation& invocation, Diagnosis diagnosis,
                       const std::function<void(report::Page&)>& write,
                       const std::function<void(nlohmann::ordered_json&)>& add_keys);

// A whole number within bounds; absent if the option was not given.
Result<gpu::Reading> number_option(const Invocation& invocation, const std::string& name, std::int64_t least,
                                   std::int64_t most);

// Progress on standard error: one line that is redrawn on a screen, otherwise a line every few seconds.
class ProgressLine {
public:
    explicit ProgressLine(report::Style style) : style_(style) {}
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;
    ~ProgressLine() { redraw(""); }

    gpu::OnProgress listener() {
        return [this](const gpu::Progress& progress) { show(progress); };
    }

private:
    void show(const gpu::Progress& progress);
    void redraw(const std::string& text);

    report::Style style_;
    std::mutex showing_;
    std::string drawn_;
    std::chrono::steady_clock::time_point last_logged_ = std::chrono::steady_clock::now();
};

}  // namespace cudafit::cli
