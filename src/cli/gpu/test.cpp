#include <array>
#include <cstdlib>
#include "cli/gpu/progress_line.hpp"
#include "core/base/strings.hpp"

namespace cudafit::cli {
namespace {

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
    ProgressLine progress(invocation.style);
    return progress.finish(invocation,
                           app::test_gpus({*memory, *stress}, invocation.value("--python"), progress.listener()));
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

}  // namespace
}  // namespace cudafit::cli
