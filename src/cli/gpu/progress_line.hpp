#pragma once

#include <chrono>
#include <mutex>

#include "app/gpu/workflows.hpp"
#include "cli/command.hpp"

namespace cudafit::cli {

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
    // Prints the result in the place of the line.
    Result<int> finish(const Invocation& invocation, const Result<report::Document>& document);

private:
    void show(const gpu::Progress& progress);
    void redraw(const std::string& text);

    report::Style style_;
    std::mutex showing_;
    std::string drawn_;
    std::chrono::steady_clock::time_point last_logged_ = std::chrono::steady_clock::now();
};

}  // namespace cudafit::cli
