#include "gpu/suites/bench.hpp"
#include "app/gpu/gpu_results.hpp"
#include "cli/gpu/gpu_session.hpp"
#include "core/model/json/json.hpp"
#include "gpu/suites/findings.hpp"

namespace cudafit::cli {
namespace {

Diagnosis diagnose_rates(const gpu::BenchResults& results, const GpuMachine& machine) {
    Diagnosis diagnosis{failure_findings(results.measurements, machine)};
    for (const int ordinal : machine.inventory.ordinals()) {
        for (auto& finding : gpu::speed_findings(results, machine.inventory.cards.at(ordinal))) {
            diagnosis.findings.push_back(std::move(finding));
        }
    }
    return diagnosis;
}

Result<int> run_bench(const Invocation& invocation) {
    const auto machine = look_at_gpus(invocation);
    if (!machine) return fail(machine.error());
    const gpu::Inventory& inventory = machine->inventory;

    gpu::BenchResults results;
    if (!inventory.ordinals().empty()) {
        ProgressLine progress(invocation.style);
        results = gpu::run_bench(inventory, machine->snapshot, invocation.has("--baseline"), progress.listener());
    }
    return finish_gpu_command(
        invocation,
        results.measurements.empty() ? diagnose_missing_gpu(*machine, true) : diagnose_rates(results, *machine),
        [&](report::Page& page) { report::write_bench(page, inventory, results); },
        [&](Json& json) { report::add_bench_json(json, inventory, results, invocation.style); });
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
