#include "cli/output.hpp"
#include "cli/target.hpp"
#include "core/check/diagnose.hpp"
#include "core/fix/propose.hpp"
#include "core/model/json/snapshot_json.hpp"
#include "core/report/findings_json.hpp"
#include "core/report/stack.hpp"
#include "system/terminal.hpp"

namespace cudafit::cli {
namespace {

// The facts without the binaries' details, which `snapshot` has.
Json machine_json(Snapshot snapshot) {
    for (auto& environment : snapshot.software.environments) {
        for (auto& package : environment.packages) {
            package.binaries.clear();
            package.requirements.clear();
        }
    }
    snapshot.host.system.host.clear();
    snapshot.host.system.user.clear();
    return snapshot;
}

Result<int> run_check(const Invocation& invocation) {
    if (invocation.json() && invocation.has("--markdown")) return fail("check.json-and-markdown");
    auto snapshot = whole_snapshot(invocation);
    if (!snapshot) return fail(snapshot.error());
    if (invocation.has("--markdown")) snapshot = shareable(invocation, *snapshot);
    Diagnosis diagnosis = check::diagnose(*snapshot);
    fix::attach_fixes(*snapshot, diagnosis.findings);

    const report::Style style = style_for(invocation, *snapshot);
    if (invocation.json()) {
        Json json = report::diagnosis_json(diagnosis, style);
        json["machine"] = machine_json(std::move(*snapshot));
        print(json);
    } else if (invocation.has("--markdown")) {
        write_text(Stream::output, report::check_markdown(style, *snapshot, diagnosis));
    } else {
        report::Page page(style);
        report::write_check(page, *snapshot, diagnosis);
        print(page);
    }
    return diagnosis.exit_status(invocation.strict());
}

const Registration check_command([] {
    return Command{
        .name = "check",
        .rank = 10,
        .summary = "check.summary",
        .options = with_target_options({python_option(),
                                        {"--all", "", "check.all"},
                                        {"--markdown", "", "check.markdown"},
                                        {"--keep-names", "", "check.keep-names"}}),
        .examples = {"cudafit", "cudafit check --python ~/envs/yolo",
                     "cudafit check --gpu \"GTX 1060\" --driver 470.82", "cudafit check --from snapshot.json"},
        .run = run_check};
});

}  // namespace
}  // namespace cudafit::cli
