#include "app/changes/workflows.hpp"

#include <algorithm>

#include "core/api.hpp"
#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/check/diagnose.hpp"
#include "core/fix/combine.hpp"
#include "core/fix/managers/managers.hpp"
#include "core/report/documents/documents.hpp"
#include "core/solve/compose/indexes.hpp"
#include "sources/python/python.hpp"
#include "system/files.hpp"

namespace cudafit::app {
namespace {

using report::say;

// Shows the changes and, unless this is a dry run, asks.
bool agrees_to(const Context& context, const std::vector<Message>& changes) {
    report::Document document;
    document.line();
    document.paragraph(paint(say("fix.heading"), report::Tone::strong));
    for (const auto& change : changes) document.paragraph(change, "  - ");
    context.ui.show(document);
    if (context.dry_run) return false;
    if (context.ui.ask(Message{"fix.question"})) return true;
    context.ui.say(Message{"fix.declined"});
    return false;
}

report::Document advice_after(const Context& context, const apply::Work& work, const apply::WorkDone& done) {
    report::Document advice;
    advice.line();
    if (!actions_of<CreateEnvironment>(work.actions).empty())
        advice.paragraph(say("fix.environment-ready", {{"environment", done.environment}}));
    if (!done.variables_place.empty()) {
        const Variables& before = context.machine.variables;
        const std::string script =
            apply::switching_script(before, with_changes(before, done.variables), context.style.shell);
        advice.paragraph(
            say(script.empty() ? "fix.variables-kept" : "fix.variables-kept-paste", {{"place", done.variables_place}}));
        for (const auto line : split_lines(script)) advice.line("  " + std::string(line));
    }
    if (const auto working = filtered(done.imports, &apply::ImportTrial::works); !working.empty())
        advice.paragraph(say("managers.imports-work", {{"modules", mapped(working, &apply::ImportTrial::module)}}));
    if (const auto failing = filtered(done.imports, std::not_fn(&apply::ImportTrial::works)); !failing.empty()) {
        const auto failures = mapped(failing, &apply::ImportTrial::failure);
        advice.paragraph(paint(say("managers.imports-fail", {{"imports", failures}}), report::Tone::bad));
    }
    advice.paragraph(say("fix.how-to-undo"));
    return advice;
}

Result<Report> execute_and_check(const Context& context, const ChangeOptions& options, const apply::Work& work) {
    const auto done = execute(work, options.profile_shell, context);
    if (!done) return fail(done.error());
    context.ui.say(Message{"fix.checking"});
    const auto after = context.probe_with(with_changes(context.machine.variables, done->variables),
                                          done->environment.empty() ? options.environment : done->environment);
    const report::Document advice = advice_after(context, work, *done);
    if (!after) context.ui.show(advice);
    if (!after) return fail(after.error());
    Report result{.document = api::check(*after), .advice = advice};
    report::List imports;
    for (const auto& trial : done->imports)
        imports.emplace_back(report::Record{{"module", trial.module}, {"error", report::null_if_empty(trial.error)}});
    result.document.field("imports", imports);
    return result;
}

std::vector<std::string> distinct_ids(const std::vector<Finding>& findings) {
    std::vector<std::string> ids;
    for (const Finding& finding : findings) add_once(ids, name_of(finding.id));
    return ids;
}

void show_findings(const Context& context, const fix::Combination& fixes, const std::vector<FindingId>& only) {
    report::Document document{.blocks = {fixes.taken}};
    const auto add = [&](const Message& heading, const std::vector<Finding>& findings) {
        if (findings.empty()) return;
        document.gap();
        document.paragraph(paint(heading, report::Tone::strong));
        document.blocks.emplace_back(findings);
    };
    add(Message{"fix.by-hand"}, fixes.by_hand);
    add({"managers.skipped", {{"options", "--only " + join(distinct_ids(fixes.skipped), " --only ")}}}, fixes.skipped);
    const auto unproved = filtered(fixes.taken, [](const Finding& finding) {
        return find_by(finding.fixes, &Fix::proof, Proof::unproved) != nullptr;
    });
    if (!unproved.empty()) {
        document.gap();
        document.paragraph(
            paint(say("managers.unproved", {{"findings", distinct_ids(unproved)}}), report::Tone::strong));
    }
    if (fixes.taken.empty() && fixes.by_hand.empty() && fixes.skipped.empty())
        document.paragraph(only.empty() ? say("fix.nothing-to-fix")
                                        : say("managers.none-chosen", {{"ids", mapped(only, name_of)}}));
    context.ui.show(document);
}

std::optional<apply::Guard> guard_for(const Snapshot& snapshot) {
    const PythonEnvironment* environment = snapshot.main_environment();
    if (environment == nullptr) return {};
    return apply::Guard{environment->interpreter, snapshot.host.system, compat::machine_of(snapshot.host).cuda};
}

Report undo_report(const std::vector<Message>& reversals, bool undone, int status) {
    return {{.diagnosis = {.undecided = true}, .fields = {{"undone", undone}, {"changes", reversals}}}, status};
}

}  // namespace

Result<Report> fix_machine(const Context& context, const ChangeOptions& options) {
    const auto snapshot =
        solve::check_mirror(options.mirror).and_then([&] { return settle_interrupted_run(context); }).and_then([&] {
            return context.probe({});
        });
    if (!snapshot) return fail(snapshot.error());
    fix::Combination fixes =
        fix::combine_fixes(*snapshot, {options.mirror, options.index, options.only, options.unattended});
    fix::use_managers(*snapshot, fixes);
    show_findings(context, fixes, options.only);
    const Diagnosis found = check::diagnose(*snapshot);
    Diagnosis standing{fixes.taken, found.undecided};
    append(standing.findings, fixes.by_hand);
    append(standing.findings, fixes.skipped);
    // What --only leaves alone is still wrong.
    const auto listed = distinct_ids(standing.findings);
    append(standing.findings, filtered(found.findings, [&](const Finding& finding) {
               return !options.only.empty() && finding.severity != Severity::note &&
                      !is_among(name_of(finding.id), listed);
           }));
    sort_findings(standing.findings);
    auto result = apply_plan(context, options, *snapshot, fixes.plan, standing, guard_for(*snapshot));
    if (result) result->document.field("skipped", distinct_ids(fixes.skipped));
    return result;
}

Result<Report> undo_last_change(const Context& context, const ChangeOptions& options) {
    const auto environment = options.environment.empty()
                                 ? PythonEnvironment{}
                                 : sources::named_environment(options.environment, context.machine);
    if (!environment) return fail(environment.error());
    auto journal = apply::Journal::open(context);
    if (!journal) return fail(journal.error());
    const apply::ChangeRecord* record = journal->last(environment->prefix);
    if (record == nullptr) {
        context.ui.say(Message{"fix.nothing-to-undo"});
        return undo_report({}, false, 0);
    }
    if (const auto undoable = journal->check_undoable(*record); !undoable) return fail(undoable.error());
    const std::vector<Message> reversals = reversals_of(*record);
    if (!agrees_to(context, reversals)) return undo_report(reversals, false, context.dry_run ? 0 : declined_status);
    const Message closing{record->changes_terminals() ? "fix.undone-variables" : "fix.undone"};
    if (const auto undone = journal->undo(record->number); !undone) return fail(undone.error());
    context.ui.say(closing);
    return undo_report(reversals, true, 0);
}

Result<> settle_interrupted_run(const Context& context) {
    if (context.dry_run || !is_folder(context.store.path("changes"))) return {};
    return apply::Journal::open(context).and_then([](apply::Journal journal) { return journal.recover(); });
}

Result<Report> apply_plan(const Context& context, const ChangeOptions& options, const Snapshot& snapshot, Plan plan,
                          const Diagnosis& standing, const std::optional<apply::Guard>& guard) {
    plan = with_index(std::move(plan), options.index);
    const std::vector<Action> actions = plan.actions();
    const auto downloads = context.dry_run
                               ? std::vector<apply::NvidiaDownload>{}
                               : find_downloads(actions, compat::machine_of(snapshot), options.nvidia_mirror);
    if (!downloads) return fail(downloads.error());
    auto result =
        offer_work(context, options, {.actions = actions, .downloads = *downloads, .guard = guard}, plan, standing);
    if (const std::vector<Fix> by_hand = stages_by_hand(plan); result && !by_hand.empty()) {
        result->advice.line();
        result->advice.paragraph(paint(say("fix.by-hand"), report::Tone::strong));
        for (const Fix& stage : by_hand) result->advice.steps(stage, "  - ");
    }
    return result;
}

Result<Report> offer_work(const Context& context, const ChangeOptions& options, const apply::Work& work,
                          const Plan& plan, const Diagnosis& standing) {
    const std::vector<Message> changes = changes_of(work, context);
    const bool applies = !changes.empty() && agrees_to(context, changes);
    auto result = applies ? execute_and_check(context, options, work) : Report{{.diagnosis = standing}};
    if (!result) return result;
    if (!applies && !changes.empty() && !context.dry_run) result->status = declined_status;
    result->document.field("plan", report::plan_value(plan));
    result->document.field("applied", applies);
    result->document.field("changes", changes);
    return result;
}

Plan with_index(Plan plan, const std::string& index) {
    if (index.empty()) return plan;
    plan.pypi_mirror = index;
    for (Fix& stage : plan.stages) {
        for (Action& action : stage.actions) {
            if (auto* install = std::get_if<InstallPackages>(&action)) install->pypi_mirror = index;
        }
    }
    return plan;
}

std::vector<Fix> stages_by_hand(const Plan& plan) {
    return filtered(plan.stages, [](const Fix& stage) {
        return stage.scope == Fix::Scope::manual && std::ranges::none_of(stage.actions, apply::can_execute);
    });
}

}  // namespace cudafit::app
