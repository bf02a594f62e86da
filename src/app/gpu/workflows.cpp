#include "app/gpu/workflows.hpp"

#include <algorithm>
#include <future>

#include "app/gpu/documents.hpp"
#include "core/base/lists.hpp"
#include "core/check/diagnose.hpp"
#include "core/explain/log_diagnosis.hpp"
#include "core/fix/propose.hpp"
#include "gpu/suites/findings.hpp"
#include "sources/machine/platform.hpp"
#include "sources/probe.hpp"

namespace cudafit::app {
namespace {

struct GpuMachine {
    gpu::Inventory inventory;
    Snapshot snapshot;  // with a Python environment only if one was named
};

Result<GpuMachine> look_at_gpus(const std::optional<std::string>& python) {
    using sources::Scope;
    auto inventory = std::async(std::launch::async | std::launch::deferred,
                                [] { return gpu::take_inventory(gpu::Inquiry::details); });
    const Scope scope{.hardware = Scope::Hardware::none,
                      .python = python ? Scope::Python::packages_and_binaries : Scope::Python::none,
                      .environment = python.value_or("")};
    const auto here = sources::Machine::current();
    auto snapshot = sources::take_snapshot(here, scope);
    if (!snapshot) return fail(snapshot.error());
    GpuMachine machine{inventory.get(), std::move(*snapshot)};
    machine.snapshot.host.driver = machine.inventory.driver;
    machine.snapshot.host.gpus = mapped(machine.inventory.cards, &gpu::Card::gpu);
    machine.snapshot.host.windows = {};
    sources::add_platform_facts(machine.snapshot, here);
    return machine;
}

// Why CUDA has no GPU to use, as `check` would put it. If one is `needed`, the first finding is an error.
Diagnosis diagnose_missing_gpu(const GpuMachine& machine, bool needed) {
    Diagnosis diagnosis = check::diagnose(machine.snapshot);
    auto& findings = diagnosis.findings;
    std::erase_if(findings, [](const Finding& finding) { return finding.layer > Layer::driver; });
    fix::attach_fixes(machine.snapshot, findings);
    diagnosis.undecided = true;
    if (diagnosis.verdict() == Health::broken) return diagnosis;

    Finding* cause = find_by(findings, &Finding::id, FindingId::devices_hidden);
    if (cause == nullptr) cause = find_by(findings, &Finding::id, FindingId::no_gpu);
    if (cause == nullptr) cause = &findings.emplace_back(Finding{FindingId::no_gpu, Severity::note, Layer::gpu, "GPU"});
    if (cause->id == FindingId::no_gpu) cause->message = Message{"gpu.none-usable"};
    if (needed) cause->severity = Severity::error;
    return diagnosis;
}

// The cause that `explain` finds in a check's output, with the failure itself as its consequence.
Finding explained_failure(Finding failure, const gpu::Check& check, const Snapshot& snapshot) {
    if (failure.layer == Layer::gpu || check.output.empty()) return failure;
    const auto explained = explain::diagnose_log(logs::read_text(check.output), &snapshot).diagnosis;
    if (explained.verdict() != Health::broken) return failure;
    Finding cause = explained.findings.front();
    cause.consequences.push_back(std::move(failure));
    return cause;
}

// A finding for each check that went wrong. What a compiler, library or framework wrote is explained first.
std::vector<Finding> failure_findings(const std::vector<gpu::Check>& checks, const GpuMachine& machine) {
    std::vector<Finding> findings;
    std::vector<int> ordinals;
    for (const auto& check : checks) {
        if (!check.went_wrong()) continue;
        Finding finding = explained_failure(gpu::failure_finding(check, machine.inventory.cards.at(check.gpu)), check,
                                            machine.snapshot);
        // One fault of a GPU shows in many checks.
        const bool repeats = !findings.empty() && finding.layer == Layer::gpu && findings.back().id == finding.id &&
                             ordinals.back() == check.gpu;
        (repeats ? findings.back().consequences : findings).push_back(std::move(finding));
        ordinals.push_back(check.gpu);
    }
    return findings;
}

void add_ecc_findings(const gpu::Inventory& inventory, Diagnosis& diagnosis) {
    for (const auto& card : inventory.cards) {
        if (auto errors = gpu::ecc_finding(card)) diagnosis.findings.push_back(*errors);
    }
}

Diagnosis diagnose_checks(const std::vector<gpu::Check>& checks, const GpuMachine& machine) {
    Diagnosis diagnosis{failure_findings(checks, machine)};
    for (const auto& check : checks) {
        const auto throttled = gpu::throttling_finding(check, machine.inventory.cards.at(check.gpu));
        if (throttled && check.passed()) diagnosis.findings.push_back(*throttled);
        // Frameworks were asked for and none was there to try.
        if (check.name == "python") diagnosis.undecided = true;
    }
    add_ecc_findings(machine.inventory, diagnosis);
    return diagnosis;
}

Diagnosis diagnose_rates(const gpu::BenchResults& results, const GpuMachine& machine) {
    Diagnosis diagnosis{failure_findings(results.measurements, machine)};
    for (const int ordinal : machine.inventory.ordinals()) {
        append(diagnosis.findings, gpu::speed_findings(results, machine.inventory.cards.at(ordinal)));
    }
    return diagnosis;
}

report::Document with_findings(report::Document document, Diagnosis diagnosis) {
    sort_findings(diagnosis.findings);
    document.diagnosis = std::move(diagnosis);
    document.findings();
    return document;
}

}  // namespace

Result<report::Document> list_gpus() {
    const auto machine = look_at_gpus(std::nullopt);
    if (!machine) return fail(machine.error());
    Diagnosis diagnosis = machine->inventory.ordinals().empty() ? diagnose_missing_gpu(*machine, false) : Diagnosis{};
    add_ecc_findings(machine->inventory, diagnosis);
    return with_findings(report::devices_document(machine->inventory), diagnosis);
}

Result<report::Document> test_gpus(gpu::TestWishes wishes, const std::optional<std::string>& python,
                                   const gpu::OnProgress& on_progress) {
    const auto machine = look_at_gpus(python);
    if (!machine) return fail(machine.error());
    wishes.environment = machine->snapshot.main_environment();
    std::vector<gpu::Check> checks;
    if (!machine->inventory.ordinals().empty())
        checks = gpu::run_self_test(machine->inventory, machine->snapshot, wishes, on_progress);
    return with_findings(report::checks_document(machine->inventory, checks),
                         checks.empty() ? diagnose_missing_gpu(*machine, true) : diagnose_checks(checks, *machine));
}

Result<report::Document> bench_gpus(bool baseline, const gpu::OnProgress& on_progress) {
    const auto machine = look_at_gpus(std::nullopt);
    if (!machine) return fail(machine.error());
    gpu::BenchResults results;
    if (!machine->inventory.ordinals().empty())
        results = gpu::run_bench(machine->inventory, machine->snapshot, baseline, on_progress);
    const bool ran = !results.measurements.empty();
    return with_findings(report::bench_document(machine->inventory, results),
                         ran ? diagnose_rates(results, *machine) : diagnose_missing_gpu(*machine, true));
}

}  // namespace cudafit::app
