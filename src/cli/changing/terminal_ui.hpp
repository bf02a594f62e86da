#pragma once

#include <chrono>
#include <mutex>

#include "app/ui.hpp"
#include "cli/command.hpp"
#include "system/terminal.hpp"

namespace cudafit::cli {

// Remarks, questions and progress go to standard error. Progress is one line that is redrawn on a screen, and a line
// for each tenth in a log.
class TerminalUi final : public app::Ui {
public:
    // Documents go to `stream`. --yes answers every question.
    TerminalUi(const Invocation& invocation, Stream stream) : invocation_(invocation), stream_(stream) {}

    void say(const Message& remark) override;
    void progress(Stage stage, std::uint64_t done_bytes, std::uint64_t total_bytes) override;
    void show(const report::Document& document) override;
    bool ask(const Message& question) override;
    void end_progress();

private:
    struct Count {
        std::uint64_t done = 0;
        std::uint64_t total = 0;
        std::uint64_t percent() const { return total == 0 ? 0 : done * 100 / total; }
    };
    std::string progress_line() const;
    void draw(const std::string& text);

    const Invocation& invocation_;
    Stream stream_;
    bool on_screen_ = terminal_of(Stream::errors).interactive;
    std::mutex mutex_;
    Count downloaded_;
    Count unpacked_;
    std::chrono::steady_clock::time_point drawn_;
    std::uint64_t logged_tenths_ = 0;
    std::size_t width_ = 0;
};

}  // namespace cudafit::cli
