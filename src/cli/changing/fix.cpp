#include "app/changes/work_report.hpp"
#include "apply/mending.hpp"
#include "cli/changing/applying.hpp"
#include "cli/changing/progress.hpp"
#include "cli/output.hpp"
#include "cli/target.hpp"
#include "core/base/paths.hpp"
#include "core/check/diagnose.hpp"
#include "core/report/findings.hpp"
#include "core/report/findings_json.hpp"
#include "core/solve/compose/indexes.hpp"
#include "sources/python/python.hpp"
#include "system/files.hpp"

namespace cudafit::cli {
namespace {

void print_mending(const Invocation& invocation, const apply::Mending& mending) {
    report::Page page(invocation.style);
    report::write_findings(page, mending.taken);
    if (!mending.by_hand.empty()) {
        page.gap();
        page.paragraph(page.paint(page.say("fix.by-hand"), report::Tone::strong));
        report::write_findings(page, mending.by_hand);
    }
    if (mending.taken.empty() && mending.by_hand.empty()) page.paragraph(page.say("fix.nothing-to-fix"));
    print(page);
}

Result<int> mend(const Invocation& invocation) {
    const std::string mirror = invocation.value("--mirror").value_or("");
    if (const auto ready = solve::check_mirror(mirror).and_then([&] { return settle_earlier_run(invocation); });
        !ready) {
        return fail(ready.error());
    }
    const auto snapshot = target_snapshot(invocation, {});
    if (!snapshot) return fail(snapshot.error());
    apply::Mending mending = apply::mending_for(*snapshot, current_variables());
    if (!invocation.json()) print_mending(invocation, mending);

    apply::Work& work = mending.work;
    work.plan = with_index(apply::on_mirror(work.plan, mirror, snapshot->host.system), invocation);
    work.python.online = true;
    auto supplies = apply::find_supplies(work.plan, compat::machine_of(*snapshot), nvidia_mirror(invocation));
    if (!supplies) return fail(supplies.error());
    work.supplies = std::move(*supplies);
    Diagnosis standing{mending.taken, check::diagnose(*snapshot).undecided};
    std::ranges::copy(mending.by_hand, std::back_inserter(standing.findings));
    sort_findings(standing.findings);
    return offer_work(invocation, work, standing);
}

int report_undo(const Invocation& invocation, const std::vector<Message>& reversals, bool undone, int status) {
    if (!invocation.json()) return status;
    Json json = report::diagnosis_json({.undecided = true}, invocation.style);
    json["undone"] = undone;
    json["changes"] = Json::array();
    for (const auto& reversal : reversals) json["changes"].push_back(report::word(reversal, invocation.style.language));
    print(json);
    return status;
}

Result<int> undo_last(const Invocation& invocation) {
    const auto machine = sources::Machine::current();
    std::string environment;
    if (const auto name = invocation.value("--python")) {
        const auto named = sources::named_environment(*name, machine);
        if (!named) return fail(named.error());
        environment = named->prefix;
    }
    const Progress progress(invocation.style);
    auto journal = apply::Store::open(machine).and_then(
        [&](const apply::Store& store) { return apply::Journal::open(store, machine, progress.observer()); });
    if (!journal) return fail(journal.error());
    const apply::ChangeRecord* record = journal->last(environment);
    if (record == nullptr) {
        tell(invocation.style, Message{"fix.nothing-to-undo"});
        return report_undo(invocation, {}, false, 0);
    }
    if (const auto undoable = journal->check_undoable(*record); !undoable) return fail(undoable.error());
    const std::vector<Message> reversals = report::reversals_of(*record);
    const bool had_variables = record->changes_terminals();
    if (!agrees_to(invocation, reversals))
        return report_undo(invocation, reversals, false, invocation.has("--dry-run") ? 0 : 1);
    if (const auto undone = journal->undo(record->number); !undone) return fail(undone.error());
    tell(invocation.style, Message{had_variables ? "fix.undone-variables" : "fix.undone"});
    return report_undo(invocation, reversals, true, 0);
}

Result<int> run_fix(const Invocation& invocation) {
    if (python_version_asked(invocation))
        return fail("check.python-is-version", {{"version", invocation.value("--python").value_or("")}});
    return invocation.has("--undo") ? undo_last(invocation) : mend(invocation);
}

Command fix_command() {
    std::vector<Option> options = with_source_options({python_option(),
                                                       {"--undo", "", "fix.option-undo"},
                                                       {"--yes", "", "fix.option-yes", "-y"},
                                                       {"--dry-run", "", "fix.option-dry-run"},
                                                       {"--mirror", "NAME|URL", "plan.option-mirror"}});
    std::ranges::copy_if(with_target_options({}), std::back_inserter(options),
                         [](const Option& option) { return option.name == "--gpu" || option.name == "--driver"; });
    return {.name = "fix",
            .rank = 105,
            .summary = "fix.summary",
            .options = options,
            .examples = {"cudafit fix", "cudafit fix --python ~/envs/yolo --mirror aliyun", "cudafit fix --undo"},
            .run = run_fix};
}

const Registration fix_registration(fix_command);

}  // namespace
}  // namespace cudafit::cli
