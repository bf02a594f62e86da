#include "app/gpu/documents.hpp"
#include "app/gpu/workflows.hpp"
#include "cli/output.hpp"
#include "core/base/strings.hpp"
#include "core/report/render/render.hpp"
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

const Registration devices_command([] {
    return Command{.name = "devices",
                   .rank = 70,
                   .summary = "devices.summary",
                   .options = {{.name = "--watch", .help = "devices.help-watch", .short_name = "-w"},
                               {.name = "--interval", .value_name = "SECONDS", .help = "devices.help-interval"},
                               {.name = "--count", .value_name = "N", .help = "devices.help-count"}},
                   .examples = {"cudafit devices", "cudafit devices --watch"},
                   .run = run_devices};
});

}  // namespace
}  // namespace cudafit::cli
