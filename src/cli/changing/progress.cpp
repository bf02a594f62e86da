#include "cli/changing/progress.hpp"

#include <fmt/format.h>

#include <array>
#include <chrono>
#include <mutex>

#include "cli/output.hpp"
#include "core/base/display.hpp"
#include "core/base/strings.hpp"
#include "system/terminal.hpp"

namespace cudafit::cli {

class Progress::Display {
public:
    explicit Display(const report::Style& style) : style_(style) {}

    void advance(apply::Observer::Stage stage, std::uint64_t done, std::uint64_t total) {
        const std::lock_guard lock(mutex_);
        Count& count = stage == apply::Observer::Stage::downloading ? downloaded_ : unpacked_;
        count = {std::min(done, std::max<std::uint64_t>(total, 1)), std::max<std::uint64_t>(total, 1)};
        const auto now = Clock::now();
        if (terminal_.interactive) {
            if (now - drawn_ < std::chrono::milliseconds(100)) return;
            drawn_ = now;
            return draw(line());
        }
        const std::uint64_t tenths = (downloaded_.percent() + unpacked_.percent()) / 10;
        if (tenths <= logged_tenths_) return;
        logged_tenths_ = tenths;
        write_text(Stream::errors, line() + "\n");
    }

    void note(const Message& message) {
        const std::lock_guard lock(mutex_);
        draw("");
        tell(style_, message);
    }

    // Overwrites with spaces, since the console of Windows 7 knows no escape codes.
    void draw(const std::string& text) {
        if (text.empty() && width_ == 0) return;
        write_text(Stream::errors, "\r" + pad_right(text, width_) + "\r");
        width_ = display_width(text);
    }

private:
    using Clock = std::chrono::steady_clock;

    struct Count {
        std::uint64_t done = 0;
        std::uint64_t total = 0;
        std::uint64_t percent() const { return total == 0 ? 0 : done * 100 / total; }
    };

    std::string line() const {
        std::vector<std::string> parts;
        if (downloaded_.total > 0) {
            parts.push_back(fmt::format(
                "{} {}% ({} / {})", report::word(Message{"download.downloading"}, style_.language),
                downloaded_.percent(), apply::size_text(downloaded_.done), apply::size_text(downloaded_.total)));
        }
        if (unpacked_.total > 0) {
            parts.push_back(fmt::format("{} {}%", report::word(Message{"download.unpacking"}, style_.language),
                                        unpacked_.percent()));
        }
        return join(parts, ", ");
    }

    report::Style style_;
    Terminal terminal_ = terminal_of(Stream::errors);
    std::mutex mutex_;
    Count downloaded_;
    Count unpacked_;
    Clock::time_point drawn_;
    std::uint64_t logged_tenths_ = 0;
    std::size_t width_ = 0;
};

Progress::Progress(const report::Style& style) : display_(std::make_unique<Display>(style)) {
    observer_.progress = [this](auto stage, std::uint64_t done, std::uint64_t total) {
        display_->advance(stage, done, total);
    };
    observer_.note = [this](const Message& message) { display_->note(message); };
}

Progress::~Progress() { display_->draw(""); }

}  // namespace cudafit::cli
