#include "cli/gpu/progress_line.hpp"

namespace cudafit::cli {
namespace {

Result<int> run_bench(const Invocation& invocation) {
    ProgressLine progress(invocation.style);
    return progress.finish(invocation, app::bench_gpus(invocation.has("--baseline"), progress.listener()));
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
