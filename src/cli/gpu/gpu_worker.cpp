#include "cli/command.hpp"
#include "gpu/child.hpp"

namespace cudafit::cli {
namespace {

Result<int> run_gpu_worker(const Invocation& invocation) {
    if (!gpu::do_job(gpu::Record::from_words(invocation.operands))) return fail("gpu.worker-summary");
    return 0;
}

const Registration gpu_worker_command([] {
    return Command{.name = std::string(gpu::worker_command),
                   .summary = "gpu.worker-summary",
                   .operands = {.usage = "JOB [KEY=VALUE...]", .least = 1, .most = Operands::any},
                   .reports = false,
                   .run = run_gpu_worker};
});

}  // namespace
}  // namespace cudafit::cli
