#include <future>

#include "cli/output.hpp"
#include "cli/reporting/source_review.hpp"
#include "cli/target.hpp"
#include "core/check/libraries/inspection.hpp"
#include "core/fix/propose.hpp"
#include "core/report/findings.hpp"
#include "core/report/findings_json.hpp"
#include "core/report/inspection.hpp"
#include "sources/build_files.hpp"
#include "sources/inspection.hpp"
#include "system/files.hpp"

namespace cudafit::cli {
namespace {

struct InspectedOperands {
    std::vector<Inspected> all;
    std::vector<Message> failures;
};

InspectedOperands read_operands(const std::vector<std::string>& paths) {
    InspectedOperands operands;
    const sources::Machine machine = sources::Machine::current();
    for (const std::string& path : paths) {
        if (sources::is_build_file(path) && is_file(path)) continue;
        auto read = sources::inspect_path(path, machine);
        if (!read) {
            operands.failures.push_back(read.error());
            continue;
        }
        for (Inspected& inspected : *read) {
            const bool bare_folder =
                inspected.kind == Inspected::Kind::folder && inspected.binaries.empty() && inspected.unreadable.empty();
            if (!bare_folder) operands.all.push_back(std::move(inspected));
        }
    }
    return operands;
}

void print_inspection(const Invocation& invocation, const Snapshot& snapshot, const std::vector<Inspected>& all,
                      const SourceReview& sources, const Diagnosis& diagnosis) {
    const report::Style style = style_for(invocation, snapshot);
    if (invocation.json()) {
        Json json = report::diagnosis_json(diagnosis, style);
        json["files"] = report::files_json(all, snapshot);
        json["sources"] = {{"files", sources.files}, {"settings", sources.settings}};
        print(json);
        return;
    }
    report::Page page(style);
    for (const Inspected& inspected : all) report::write_inspected(page, inspected, snapshot);
    write_source_summary(page, sources);
    if (snapshot.host.driver.assumed && snapshot.host.driver.version) {
        page.gap();
        page.paragraph(page.say("inspect.driver-assumed", {{"version", *snapshot.host.driver.version}}));
    }
    report::write_findings(page, diagnosis.findings);
    print(page);
}

Result<int> run_inspect(const Invocation& invocation) {
    // The files are read while the driver starts.
    auto reading = std::async(std::launch::async, read_operands, invocation.operands);
    const auto snapshot = target_snapshot(invocation, {.hardware = sources::Scope::Hardware::listed,
                                                       .python = sources::Scope::Python::none,
                                                       .tools = may_hold_sources(invocation.operands)});
    InspectedOperands operands = reading.get();
    if (!snapshot) return fail(snapshot.error());
    const SourceReview sources = review_sources(invocation.operands, *snapshot);
    // A project may carry helper libraries for any system, which say nothing about it.
    std::erase_if(operands.all, [&](const Inspected& inspected) {
        const auto has_kernels = [](const Binary& binary) { return binary.code.has_kernels(); };
        return sources.settings > 0 && inspected.kind == Inspected::Kind::folder && inspected.unreadable.empty() &&
               std::ranges::none_of(inspected.binaries, has_kernels);
    });
    if (operands.all.empty() && sources.files == 0) {
        return operands.failures.empty() ? fail("inspect.nothing-found", {{"paths", invocation.operands}})
                                         : fail(operands.failures.front());
    }

    Diagnosis diagnosis = check::diagnose_files(*snapshot, operands.all, is_about_this_machine(invocation));
    if (diagnosis.verdict() == Health::broken) {
        fix::attach_fixes(check::with_files_as_packages(*snapshot, operands.all), diagnosis.findings);
    }
    diagnosis.findings.insert(diagnosis.findings.end(), sources.findings.begin(), sources.findings.end());
    diagnosis.undecided = diagnosis.undecided || sources.undecided;
    for (const Message& failure : operands.failures) {
        diagnosis.findings.push_back({.id = FindingId::input_unreadable,
                                      .severity = Severity::warning,
                                      .subject = failure.argument("path"),
                                      .message = failure});
        diagnosis.undecided = true;
    }
    sort_findings(diagnosis.findings);
    print_inspection(invocation, *snapshot, operands.all, sources, diagnosis);
    return operands.failures.empty() ? diagnosis.exit_status(invocation.strict()) : 2;
}

Command inspect_command() {
    return {.name = "inspect",
            .rank = 20,
            .summary = "inspect.summary",
            .operands = {.usage = "PATH...", .least = 1, .most = Operands::any},
            .options = with_target_options({}),
            .examples = {"cudafit inspect ./my_program",
                         "cudafit inspect flash_attn-2.8.3-cp312-cp312-linux_x86_64.whl --gpu \"RTX 5090\"",
                         "cudafit inspect build/ --gpu 6.1 --gpu 8.6 --driver 535.104"},
            .run = run_inspect};
}

const Registration inspect_registration(inspect_command);

}  // namespace
}  // namespace cudafit::cli
