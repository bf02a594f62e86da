#include <array>
#include <cstdlib>

#include "app/gpu/gpu_results.hpp"
#include "cli/gpu/gpu_session.hpp"
#include "core/base/strings.hpp"
#include "core/model/json/json.hpp"
#include "gpu/suites/findings.hpp"
#include "gpu/suites/self_test.hpp"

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

Diagnosis diagnose_checks(const std::vector<gpu::Check>& checks, const GpuMachine& machine) {
    Diagnosis diagnosis{failure_findings(checks, machine)};
    for (const auto& check : checks) {
        const auto throttled = gpu::throttling_finding(check, machine.inventory.cards.at(check.gpu));
        if (throttled && check.passed()) diagnosis.findings.push_back(*throttled);
        // Frameworks were asked for and none was there to try.
        if (check.name == "python") diagnosis.undecided = true;
    }
    for (const auto& card : machine.inventory.cards) {
        if (auto errors = gpu::ecc_finding(card)) diagnosis.findings.push_back(*errors);
    }
    return diagnosis;
}

Result<int> run_test(const Invocation& invocation) {
    constexpr std::int64_t a_week = 7 * 24 * 3600;
    const auto memory = memory_option(invocation);
    const auto stress = number_option(invocation, "--stress", 1, a_week);
    if (!memory || !stress) return fail((memory ? stress : memory).error());
    const auto machine = look_at_gpus(invocation);
    if (!machine) return fail(machine.error());
    const gpu::Inventory& inventory = machine->inventory;

    std::vector<gpu::Check> checks;
    if (!inventory.ordinals().empty()) {
        ProgressLine progress(invocation.style);
        checks = gpu::run_self_test(inventory, machine->snapshot,
                                    {*memory, *stress, machine->snapshot.main_environment()}, progress.listener());
    }
    return finish_gpu_command(
        invocation, checks.empty() ? diagnose_missing_gpu(*machine, true) : diagnose_checks(checks, *machine),
        [&](report::Page& page) { report::write_checks(page, inventory, checks); },
        [&](Json& json) { report::add_checks_json(json, inventory, checks, invocation.style); });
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
