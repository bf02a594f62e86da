// The commands that work with the GPU: `devices`, `test`, `bench`, and the worker that they start.
#include <fmt/format.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <mutex>

#include "app/gpu/documents.hpp"
#include "app/gpu/workflows.hpp"
#include "cli/output.hpp"
#include "core/base/display.hpp"
#include "core/base/strings.hpp"
#include "core/report/render/render.hpp"
#include "gpu/child.hpp"
#include "gpu/suites/findings.hpp"
#include "system/terminal.hpp"

namespace cudafit::cli {
namespace {

Result<int> list_devices(const Invocation& invocation) {
    return app::list_gpus().map([&](const report::Document& document) { return print(invocation, document); });
}

// Draws over the last screen and switches no terminal mode, so that Ctrl-C leaves nothing to put back.
void show_round(const Invocation& invocation, report::WatchView& view, const gpu::Inventory& now, bool first) {
    const report::Style& style = invocation.style;
    if (invocation.json()) return write_bytes(Stream::output, as_json_line(report::devices_document(now), style));
    view.remember(now);
    if (!terminal_of(Stream::output).escapes) return write_text(Stream::output, as_text(view.lines(), style));
    const std::string screen = as_text(view.screen(style.width), style);
    write_text(Stream::output,
               std::string(first ? "\x1b[2J" : "") + "\x1b[H" + replace_all(screen, "\n", "\x1b[K\n") + "\x1b[J");
}

Result<int> run_devices(const Invocation& invocation) {
    const auto interval = invocation.number("--interval", 1, 3600);
    const auto count = invocation.number("--count", 1, 1'000'000'000);
    if (!interval || !count) return fail((interval ? count : interval).error());
    if (!invocation.has("--watch") && !*interval && !*count) return list_devices(invocation);

    report::WatchView view;
    std::int64_t rounds = 0;
    const Driver driver =
        gpu::watch_cards(std::chrono::seconds(interval->value_or(1)), *count,
                         [&](const gpu::Inventory& now) { show_round(invocation, view, now, rounds++ == 0); });
    if (rounds == *count) return 0;
    if (driver.call.empty()) {
        tell(invocation.style, Message{"devices.nothing-to-watch"});
        return list_devices(invocation);
    }
    tell(invocation.style, {"devices.watch-ended", {{"call", driver.call}}});
    return 1;
}

// Progress on standard error: one line that is redrawn on a screen, otherwise a line every few seconds.
class ProgressLine {
public:
    explicit ProgressLine(const Invocation& invocation) : invocation_(invocation) {}

    void operator()(const gpu::Progress& progress) {
        const auto& degrees = progress.temperature_c;
        const std::string text =
            as_text(report::dotted({fmt::format("GPU {}", progress.check.gpu), gpu::title_of(progress.check),
                                    progress.percent ? fmt::format("{}%", *progress.percent) : "",
                                    degrees ? report::say("gpu.celsius", {{"degrees", *degrees}}) : ""}),
                    invocation_.style);
        const std::scoped_lock lock(showing_);
        const auto now = std::chrono::steady_clock::now();
        if (terminal_of(Stream::errors).interactive) {
            redraw(text);
        } else if (now - last_logged_ > std::chrono::seconds(5)) {
            write_text(Stream::errors, text + "\n");
            last_logged_ = now;
        }
    }

    // Prints the result in the place of the line.
    Result<int> finish(const Result<report::Document>& document) {
        redraw("");
        if (!document) return fail(document.error());
        return print(invocation_, *document);
    }

private:
    // Spaces do the erasing, as the console of Windows 7 knows no escape codes.
    void redraw(const std::string& text) {
        if (text == drawn_) return;
        write_text(Stream::errors, "\r" + pad_right(text, display_width(drawn_)) + (text.empty() ? "\r" : ""));
        drawn_ = text;
    }

    const Invocation& invocation_;
    std::mutex showing_;
    std::string drawn_;
    std::chrono::steady_clock::time_point last_logged_ = std::chrono::steady_clock::now();
};

// "all", "4G", "1.5 GB", "512MiB".
Result<gpu::Reading> memory_option(const Invocation& invocation) {
    const auto given = invocation.value("--memory");
    if (!given) return gpu::Reading{};
    const std::string text = lower(trim(*given));
    if (text == "all") return gpu::TestWishes::all_memory;
    char* rest = nullptr;
    const double amount = std::strtod(text.c_str(), &rest);
    const bool giga = is_among(trim(rest), std::array{"g", "gb", "gib"});
    const double megabytes = giga ? amount * 1024 : amount;
    if ((giga || is_among(trim(rest), std::array{"m", "mb", "mib"})) && megabytes >= 1 && megabytes < 1e9) {
        return static_cast<std::int64_t>(megabytes) << 20;
    }
    return fail("gpu.bad-memory", {{"value", *given}});
}

Result<int> run_test(const Invocation& invocation) {
    constexpr std::int64_t a_week = 7 * 24 * 3600;
    const auto memory = memory_option(invocation);
    const auto stress = invocation.number("--stress", 1, a_week);
    if (!memory || !stress) return fail((memory ? stress : memory).error());
    ProgressLine progress(invocation);
    return progress.finish(app::test_gpus({*memory, *stress}, invocation.value("--python"), std::ref(progress)));
}

Result<int> run_bench(const Invocation& invocation) {
    ProgressLine progress(invocation);
    return progress.finish(app::bench_gpus(invocation.has("--baseline"), std::ref(progress)));
}

Result<int> run_gpu_worker(const Invocation& invocation) {
    if (!gpu::do_job(gpu::Record::from_words(invocation.operands))) return fail("gpu.worker-summary");
    return 0;
}

const Registration devices_registration("devices", run_devices);
const Registration test_registration("test", run_test);
const Registration bench_registration("bench", run_bench);
const Registration gpu_worker_registration(gpu::worker_command, run_gpu_worker);

}  // namespace
}  // namespace cudafit::cli
