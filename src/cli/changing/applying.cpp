#include "cli/changing/applying.hpp"

#include <array>

#include "app/changes/work_report.hpp"
#include "apply/mending.hpp"
#include "cli/changing/progress.hpp"
#include "cli/output.hpp"
#include "cli/target.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/report/findings.hpp"
#include "core/report/findings_json.hpp"
#include "core/report/plan.hpp"
#include "core/solve/compose/indexes.hpp"
#include "system/files.hpp"
#include "system/terminal.hpp"

namespace cudafit::cli {
namespace {

// Under --json, standard output holds the result alone.
void show_aside(const Invocation& invocation, const report::Page& page) {
    write_text(invocation.json() ? Stream::errors : Stream::output, page.text());
}

void print_with_changes(Json json, const Invocation& invocation, const Plan& plan, const std::vector<Message>& changes,
                        bool applied) {
    json["plan"] = report::plan_json(plan, invocation.style);
    json["applied"] = applied;
    json["changes"] = Json::array();
    for (const auto& change : changes) json["changes"].push_back(report::word(change, invocation.style.language));
    print(json);
}

// In a process of its own, since the driver reads the variables of the process that loads it.
Launch check_after(const Invocation& invocation, const apply::WorkDone& done, const sources::Machine& machine) {
    std::vector<std::string> command{own_executable(), "check", "--shell", shell_name(invocation.style.shell)};
    for (const char* name : {"--gpu", "--driver", "--lang", "--data"}) {
        for (const auto& value : invocation.values(name)) command.insert(command.end(), {name, value});
    }
    for (const char* flag : {"--json", "--strict"}) {
        if (invocation.has(flag)) command.emplace_back(flag);
    }
    const std::string asked = python_version_asked(invocation) ? "" : invocation.value("--python").value_or("");
    const std::string environment = done.environment.empty() ? asked : done.environment;
    if (!environment.empty()) command.insert(command.end(), {"--python", environment});
    return {.command = command, .variables = apply::with_changes(machine.variables, done.variables)};
}

Result<int> check_again(const Invocation& invocation, const Launch& check, const Plan& plan,
                        const std::vector<Message>& changes) {
    if (!invocation.json()) return run_attached(check);
    const auto outcome = run_captured(check);
    if (!outcome) return fail(outcome.error());
    write_bytes(Stream::errors, outcome->errors);
    const Json json = Json::parse(outcome->output, nullptr, false);
    if (json.is_object()) print_with_changes(json, invocation, plan, changes, true);
    return outcome->status;
}

Result<apply::WorkDone> carry_out_on_record(const Invocation& invocation, const apply::Work& work,
                                            const apply::Store& store, const sources::Machine& machine) {
    const Progress progress(invocation.style);
    auto journal = apply::Journal::open(store, machine, progress.observer());
    if (!journal) return fail(journal.error());
    return journal->recover().and_then([&] { return execute(work, *journal, store, machine, progress.observer()); });
}

void write_closing_words(report::Page& page, const apply::Work& work, const apply::WorkDone& done,
                         const sources::Machine& machine) {
    if (work.plan.new_environment && !done.environment.empty()) {
        page.paragraph(page.say("fix.environment-ready", {{"environment", done.environment}}));
    }
    report::write_variables_done(page, done, machine.variables);
    page.paragraph(page.say("fix.how-to-undo"));
}

}  // namespace

std::vector<Option> with_source_options(std::vector<Option> own) {
    own.insert(own.end(),
               {{"--index", "URL", "fix.option-index"}, {"--nvidia-mirror", "URL", "fix.option-nvidia-mirror"}});
    return own;
}

std::vector<Option> with_apply_options(std::vector<Option> own) {
    own.insert(own.end(), {{"--apply", "", "fix.option-apply"}, {"--yes", "", "fix.option-yes", "-y"}});
    return with_source_options(std::move(own));
}

Plan with_index(Plan plan, const Invocation& invocation) {
    plan.pypi_mirror = invocation.value("--index").value_or(plan.pypi_mirror);
    return plan;
}

apply::Mirror nvidia_mirror(const Invocation& invocation) {
    if (const auto named = invocation.value("--nvidia-mirror")) return apply::Mirror(*named);
    const std::string mirror = invocation.value("--mirror").value_or("");
    if (mirror.empty()) return apply::Mirror();
    // Every mirror that has a name is in China.
    if (!contains(mirror, "://")) return apply::Mirror("cn");
    return apply::Mirror(solve::pypi_address(mirror).empty() ? mirror : "");
}

Shell lasting_shell(const Invocation& invocation, const sources::Machine& machine) {
    const Shell present = invocation.style.shell;
    return invocation.has("--shell") ? present : parse_shell(machine.variable("SHELL")).value_or(present);
}

Result<> settle_earlier_run(const Invocation& invocation) {
    const auto machine = sources::Machine::current();
    const auto store = apply::Store::open(machine);
    if (!store) return fail(store.error());
    if (invocation.has("--dry-run") || !is_folder(store->path("changes"))) return {};
    const Progress progress(invocation.style);
    return apply::Journal::open(*store, machine, progress.observer()).and_then([](apply::Journal journal) {
        return journal.recover();
    });
}

bool agrees_to(const Invocation& invocation, const std::vector<Message>& changes) {
    report::Page page(invocation.style);
    page.line();
    report::write_changes(page, Message{"fix.heading"}, changes);
    show_aside(invocation, page);
    if (invocation.has("--dry-run")) return false;
    if (invocation.has("--yes") || confirm(invocation.style, Message{"fix.question"})) return true;
    tell(invocation.style, Message{"fix.declined"});
    return false;
}

Result<int> offer_work(const Invocation& invocation, apply::Work work, const Diagnosis& standing) {
    const auto machine = sources::Machine::current();
    const auto store = apply::Store::open(machine);
    if (!store) return fail(store.error());
    work.shell = lasting_shell(invocation, machine);
    const std::vector<Message> changes = report::changes_of(work, *store);
    if (work.empty() || !agrees_to(invocation, changes)) {
        if (invocation.json())
            print_with_changes(report::diagnosis_json(standing, invocation.style), invocation, work.plan, changes,
                               false);
        return work.empty() || invocation.has("--dry-run") ? standing.exit_status(invocation.strict()) : 1;
    }
    const auto done = carry_out_on_record(invocation, work, *store, machine);
    if (!done) return fail(done.error());
    tell(invocation.style, Message{"fix.checking"});
    auto status = check_again(invocation, check_after(invocation, *done, machine), work.plan, changes);
    report::Page page(invocation.style);
    page.line();
    write_closing_words(page, work, *done, machine);
    show_aside(invocation, page);
    return status;
}

std::vector<Fix> stages_by_hand(const Plan& plan) {
    // The planner leaves these to a person, since they take more than one command.
    constexpr std::array<std::string_view, 3> done_here{"steps.toolkit", "steps.cudnn", "steps.use"};
    std::vector<Fix> stages = plan.stages;
    std::erase_if(stages, [&](const Fix& stage) {
        return stage.scope != Fix::Scope::manual || is_among(stage.summary.key, done_here);
    });
    return stages;
}

Result<> prepare_to_apply(const Invocation& invocation) {
    return is_about_this_machine(invocation) ? settle_earlier_run(invocation) : fail("fix.not-this-machine");
}

Result<int> apply_plan(const Invocation& invocation, const Snapshot& snapshot, const Plan& plan,
                       const Diagnosis& diagnosis) {
    const auto supplies = apply::find_supplies(plan, compat::machine_of(snapshot), nvidia_mirror(invocation));
    if (!supplies) return fail(supplies.error());
    const PythonEnvironment* present = snapshot.main_environment();
    const bool in_conda = present != nullptr && present->kind == PythonEnvironment::Kind::conda;
    const apply::Work work{
        .plan = with_index(plan, invocation),
        .supplies = *supplies,
        .switching = apply::switching_of(plan),
        .python = {.online = true,
                   .prefer_conda = invocation.value("--installer").value_or(in_conda ? "conda" : "") == "conda"}};
    auto status = offer_work(invocation, work, diagnosis);
    const std::vector<Fix> by_hand = stages_by_hand(plan);
    report::Page page(invocation.style);
    if (status && !by_hand.empty()) {
        page.line();
        page.paragraph(page.paint(page.say("fix.by-hand"), report::Tone::strong));
        for (const auto& stage : by_hand) report::write_fix(page, stage, "  - ");
    }
    show_aside(invocation, page);
    return status;
}

}  // namespace cudafit::cli
