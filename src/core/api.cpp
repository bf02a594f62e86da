#include "core/api.hpp"

#include <algorithm>

#include "core/catalog/toolkits.hpp"
#include "core/check/diagnose.hpp"
#include "core/check/libraries/inspection.hpp"
#include "core/compat/machine.hpp"
#include "core/fix/managers/managers.hpp"
#include "core/fix/propose.hpp"
#include "core/report/documents/documents.hpp"
#include "core/solve/solver.hpp"

namespace cudafit::api {

report::Document check(const Snapshot& snapshot) {
    Diagnosis diagnosis = check::diagnose(snapshot);
    fix::attach_fixes(snapshot, diagnosis.findings);
    fix::use_managers(snapshot, diagnosis.findings);
    return report::check_document(snapshot, std::move(diagnosis));
}

Reply<explain::LogDiagnosis> explain(logs::Facts facts, const Snapshot* machine) {
    const auto result = explain::diagnose_log(std::move(facts), machine);
    return {result, report::log_document(result)};
}

Reply<solve::Outcome> plan(const Snapshot& snapshot, const solve::Request& request,
                           const std::vector<solve::Wish>& why) {
    const solve::Outcome outcome = solve::solve(snapshot, request);
    std::vector<solve::BuildVerdict> verdicts;
    for (const auto& wish : why) {
        std::ranges::move(solve::explain_rejection(snapshot, request, wish), std::back_inserter(verdicts));
    }
    return {outcome, report::plan_document(snapshot, outcome, verdicts)};
}

Result<Reply<solve::FlagsOutcome>> flags(const Snapshot& snapshot, const solve::BuildRequest& request) {
    const auto& known = catalog::cuda_versions();
    const auto is_asked = [&](const auto& row) { return row.version.starts_with(request.cuda->first(2)); };
    if (request.cuda && *request.cuda < known.back().version && std::ranges::none_of(known, is_asked))
        return fail("flags.unknown-cuda", {{"cuda", *request.cuda}, {"first", known.front().version}});
    if (request.cudnn && request.project != solve::Project::opencv) return fail("flags.takes-no-cudnn");
    const auto outcome = solve::build_flags(snapshot, request);
    return Reply<solve::FlagsOutcome>{outcome, report::flags_document(outcome, request.shell)};
}

Result<report::Document> inspect(const Snapshot& snapshot, Inspection inspection, bool same_machine) {
    const auto source_findings = solve::judge_build_files(inspection.build_files, snapshot);
    report::BuildFilesRead sources{.files = inspection.build_files.size(), .faulty = !source_findings.empty()};
    for (const auto& file : inspection.build_files) sources.settings += file.settings.size();
    sources.undecided = sources.settings > 0 && compat::machine_of(snapshot.host).gpus.empty();
    // A project may carry helper libraries for any system, which say nothing about it.
    std::erase_if(inspection.binaries, [&](const Inspected& inspected) {
        const auto counts = [&](const Binary& binary) { return sources.settings == 0 || binary.code.has_kernels(); };
        return inspected.kind == Inspected::Kind::folder && inspected.unreadable.empty() &&
               std::ranges::none_of(inspected.binaries, counts);
    });
    if (inspection.binaries.empty() && sources.files == 0) {
        return inspection.failures.empty() ? fail("inspect.nothing-found", {{"paths", inspection.paths}})
                                           : fail(inspection.failures.front().reason);
    }

    Diagnosis diagnosis = check::diagnose_files(snapshot, inspection.binaries, same_machine);
    if (diagnosis.verdict() == Health::broken) {
        fix::attach_fixes(check::with_files_as_packages(snapshot, inspection.binaries), diagnosis.findings);
    }
    diagnosis.findings.insert(diagnosis.findings.end(), source_findings.begin(), source_findings.end());
    for (const auto& [path, reason] : inspection.failures) {
        diagnosis.findings.push_back(
            {.id = FindingId::input_unreadable, .severity = Severity::warning, .subject = path, .message = reason});
    }
    diagnosis.undecided = diagnosis.undecided || sources.undecided || !inspection.failures.empty();
    sort_findings(diagnosis.findings);
    return report::inspect_document(snapshot, inspection.binaries, sources, std::move(diagnosis));
}

report::Document compare(const std::vector<NamedSnapshot>& machines) {
    std::vector<report::CheckedMachine> checked;
    checked.reserve(machines.size());
    for (const auto& [name, snapshot] : machines) checked.push_back({name, snapshot, check::diagnose(snapshot)});
    return report::compare_document(checked);
}

}  // namespace cudafit::api
