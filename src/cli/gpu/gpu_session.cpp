#include "cli/gpu/gpu_session.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "cli/output.hpp"
#include "core/base/display.hpp"
#include "core/base/strings.hpp"
#include "core/check/diagnose.hpp"
#include "core/explain/log_diagnosis.hpp"
#include "core/fix/propose.hpp"
#include "core/report/findings.hpp"
#include "core/report/findings_json.hpp"
#include "gpu/suites/findings.hpp"
#include "sources/machine/platform.hpp"
#include "sources/probe.hpp"
#include "system/terminal.hpp"

namespace cudafit::cli {
namespace {

// The cause that `explain` finds in a check's output, with the failure itself as its consequence.
Finding explained_failure(Finding failure, const gpu::Check& check, const Snapshot& snapshot) {
    if (failure.layer == Layer::gpu || check.output.empty()) return failure;
    const auto explained = explain::diagnose_log(logs::read_text(check.output), &snapshot).diagnosis;
    if (explained.verdict() != Health::broken) return failure;
    Finding cause = explained.findings.front();
    cause.consequences.push_back(std::move(failure));
    return cause;
}

}  // namespace

Result<GpuMachine> look_at_gpus(const Invocation& invocation) {
    using sources::Scope;
    auto inventory = std::async(std::launch::async, [] { return gpu::take_inventory(gpu::Inquiry::details); });
    const Scope scope{.hardware = Scope::Hardware::none,
                      .python = invocation.has("--python") ? Scope::Python::packages_and_binaries : Scope::Python::none,
                      .environment = invocation.value("--python").value_or("")};
    const auto here = sources::Machine::current();
    auto snapshot = sources::take_snapshot(here, scope);
    if (!snapshot) return fail(snapshot.error());
    GpuMachine machine{inventory.get(), std::move(*snapshot)};
    machine.snapshot.host.driver = machine.inventory.driver;
    machine.snapshot.host.gpus.clear();
    machine.snapshot.host.windows = {};
    for (const auto& card : machine.inventory.cards) machine.snapshot.host.gpus.push_back(card.gpu);
    sources::add_platform_facts(machine.snapshot, here);
    return machine;
}

Diagnosis diagnose_missing_gpu(const GpuMachine& machine, bool needed) {
    Diagnosis diagnosis = check::diagnose(machine.snapshot);
    auto& findings = diagnosis.findings;
    std::erase_if(findings, [](const Finding& finding) { return finding.layer > Layer::driver; });
    fix::attach_fixes(machine.snapshot, findings);
    diagnosis.undecided = true;
    if (diagnosis.verdict() == Health::broken) return diagnosis;

    const bool hidden =
        std::ranges::any_of(findings, [](const Finding& finding) { return finding.id == FindingId::devices_hidden; });
    const FindingId id = hidden ? FindingId::devices_hidden : FindingId::no_gpu;
    if (std::ranges::find(findings, id, &Finding::id) == findings.end()) {
        findings.push_back({.id = id, .severity = Severity::note, .layer = Layer::gpu, .subject = "GPU"});
    }
    Finding& cause = *std::ranges::find(findings, id, &Finding::id);
    if (!hidden) cause.message = Message{"gpu.none-usable"};
    if (needed) cause.severity = Severity::error;
    return diagnosis;
}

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

int finish_gpu_command(const Invocation& invocation, Diagnosis diagnosis,
                       const std::function<void(report::Page&)>& write, const std::function<void(Json&)>& add_keys) {
    sort_findings(diagnosis.findings);
    if (invocation.json()) {
        Json json = report::diagnosis_json(diagnosis, invocation.style);
        add_keys(json);
        print(json);
    } else {
        report::Page page(invocation.style);
        write(page);
        report::write_findings(page, diagnosis.findings);
        print(page);
    }
    return diagnosis.exit_status(invocation.strict());
}

Result<gpu::Reading> number_option(const Invocation& invocation, const std::string& name, std::int64_t least,
                                   std::int64_t most) {
    const auto text = invocation.value(name);
    if (!text) return gpu::Reading{};
    const auto number = parse_integer(trim(*text));
    if (number >= least && number <= most) return number;
    return fail("gpu.bad-number", {{"option", name}, {"value", *text}, {"least", least}, {"most", most}});
}

void ProgressLine::show(const gpu::Progress& progress) {
    const report::Page page(style_);
    const auto& degrees = progress.temperature_c;
    const std::string text =
        page.dotted({fmt::format("GPU {}", progress.check.gpu), page.say(gpu::title_of(progress.check)),
                     progress.percent ? fmt::format("{}%", *progress.percent) : "",
                     degrees ? page.say("gpu.celsius", {{"degrees", *degrees}}) : ""});
    const std::scoped_lock lock(showing_);
    const auto now = std::chrono::steady_clock::now();
    if (terminal_of(Stream::errors).interactive) {
        redraw(text);
    } else if (now - last_logged_ > std::chrono::seconds(5)) {
        write_text(Stream::errors, text + "\n");
        last_logged_ = now;
    }
}

// Spaces do the erasing, as the console of Windows 7 knows no escape codes.
void ProgressLine::redraw(const std::string& text) {
    if (text == drawn_) return;
    write_text(Stream::errors, "\r" + pad_right(text, display_width(drawn_)) + (text.empty() ? "\r" : ""));
    drawn_ = text;
}

}  // namespace cudafit::cli
