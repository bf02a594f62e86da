#include "cli/changing/terminal_ui.hpp"

#include <fmt/format.h>

#include "cli/output.hpp"
#include "core/base/display.hpp"
#include "core/base/strings.hpp"
#include "core/report/render/render.hpp"

namespace cudafit::cli {

void TerminalUi::say(const Message& remark) {
    const std::lock_guard lock(mutex_);
    end_progress();
    tell(invocation_.style, remark);
}

void TerminalUi::progress(Stage stage, std::uint64_t done_bytes, std::uint64_t total_bytes) {
    const std::lock_guard lock(mutex_);
    const std::uint64_t total = std::max<std::uint64_t>(total_bytes, 1);
    (stage == Stage::downloading ? downloaded_ : unpacked_) = {std::min(done_bytes, total), total};
    if (on_screen_) {
        const auto now = std::chrono::steady_clock::now();
        if (now - drawn_ < std::chrono::milliseconds(100)) return;
        drawn_ = now;
        return draw(progress_line());
    }
    const std::uint64_t tenths = (downloaded_.percent() + unpacked_.percent()) / 10;
    if (tenths <= logged_tenths_) return;
    logged_tenths_ = tenths;
    write_text(Stream::errors, progress_line() + "\n");
}

void TerminalUi::show(const report::Document& document) {
    end_progress();
    write_text(stream_, as_text(document, invocation_.style));
}

bool TerminalUi::ask(const Message& question) {
    return invocation_.has("--yes") || confirm(invocation_.style, question);
}

void TerminalUi::end_progress() {
    draw("");
    downloaded_ = unpacked_ = {};
    logged_tenths_ = 0;
}

std::string TerminalUi::progress_line() const {
    const auto word = [&](const char* key) { return report::word(Message{key}, invocation_.style.language); };
    std::vector<std::string> parts;
    if (downloaded_.total > 0) {
        parts.push_back(fmt::format("{} {}% ({} / {})", word("download.downloading"), downloaded_.percent(),
                                    apply::size_text(downloaded_.done), apply::size_text(downloaded_.total)));
    }
    if (unpacked_.total > 0) parts.push_back(fmt::format("{} {}%", word("download.unpacking"), unpacked_.percent()));
    return join(parts, ", ");
}

// Overwrites with spaces, since the console of Windows 7 knows no escape codes.
void TerminalUi::draw(const std::string& text) {
    if (text.empty() && width_ == 0) return;
    write_text(Stream::errors, "\r" + pad_right(text, width_) + "\r");
    width_ = display_width(text);
}

}  // namespace cudafit::cli
