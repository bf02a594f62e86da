#include <fmt/format.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <mutex>

#include "app/gpu/workflows.hpp"
#include "cli/output.hpp"
#include "core/base/display.hpp"
#include "core/base/strings.hpp"
#include "core/report/render/render.hpp"
#include "gpu/suites/findings.hpp"
#include "system/terminal.hpp"

namespace cudafit::cli {
namespace {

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

const Registration test_command([] {
    return Command{
        .name = "test",
        .rank = 75,
        .summary = "gpu.test-summary",
        .options = {{.name = "--python", .value_name = "PATH", .help = "gpu.help-python"},
                    {.name = "--memory", .value_name = "SIZE", .help = "gpu.help-memory"},
                    {.name = "--stress", .value_name = "SECONDS", .help = "gpu.help-stress"}},
        .examples = {"cudafit test", "cudafit test --python .venv", "cudafit test --memory all --stress 600"},
        .run = run_test};
});

Result<int> run_bench(const Invocation& invocation) {
    ProgressLine progress(invocation);
    return progress.finish(app::bench_gpus(invocation.has("--baseline"), std::ref(progress)));
}

const Registration bench_command([] {
    return Command{.name = "bench",
                   .rank = 80,
                   .summary = "gpu.bench-summary",
                   .options = {{.name = "--baseline", .help = "gpu.help-baseline"}},
                   .examples = {"cudafit bench"},
                   .run = run_bench};
});

}  // namespace
}  // namespace cudafit::cli
