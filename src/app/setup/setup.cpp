#include "app/setup/setup.hpp"

#include "app/bundles/workflows.hpp"
#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/catalog/installers.hpp"
#include "core/check/diagnose.hpp"
#include "core/fix/managers/arguments.hpp"
#include "core/fix/propose.hpp"
#include "core/python/wheel_name.hpp"
#include "core/report/documents/documents.hpp"
#include "sources/editors/editors.hpp"
#include "system/files.hpp"

namespace cudafit::app {
namespace {

constexpr int unfinished_status = 1;

// The driver's faults, unless the plan has a driver to install anyway.
std::vector<Finding> driver_faults(const Snapshot& snapshot, const std::optional<Plan>& plan,
                                   const std::string& mirror) {
    std::vector<Finding> faults;
    if (!plan || !plan->driver || !plan->driver->install) check::check_machine(snapshot, faults);
    std::erase_if(faults, [](const Finding& finding) {
        return finding.severity != Severity::error || finding.layer != Layer::driver;
    });
    fix::attach_fixes(snapshot, faults, mirror);
    return faults;
}

bool comes_first(const Fix& stage) {
    return !actions_of<InstallDriver>(stage.actions).empty() || !actions_of<InstallCompiler>(stage.actions).empty();
}

// What a person must install before anything can be built or run.
std::vector<Fix> prerequisites_of(const Plan& plan, const Host& host) {
    std::vector<Fix> stages = filtered(plan.stages, comes_first);
    if (!plan.packages.empty() && host.windows.vc_runtime_installed == false) {
        const std::string address = catalog::installer_of("vc-runtime", host.system, {}).address;
        stages.push_back({.summary = Message{"setup.vc-runtime"},
                          .actions = {Manual::say({"steps.download", {{"address", address}}})}});
    }
    return stages;
}

Report stop_for_person(const PlannedSetup& planned, std::vector<Finding> faults, const std::vector<Fix>& stages) {
    report::Document document{.diagnosis = {std::move(faults), true}};
    report::add_plan_target(document, planned.snapshot);
    document.paragraph(paint(report::say("setup.first-by-hand"), report::Tone::strong));
    document.findings();
    for (int number = 0; const Fix& stage : stages) {
        document.gap();
        document.steps(stage, std::to_string(++number) + ". ");
    }
    document.gap();
    document.paragraph(report::say("setup.then-again"));
    document.fields = {{"plan", report::plan_value(planned.outcome.plan)}, {"applied", false}, {"by_hand", stages}};
    return {document, unfinished_status};
}

// pip would compile a second time what an earlier run has built.
void drop_what_is_installed(Plan& plan, const PythonEnvironment& environment) {
    const auto is_there = [&](const PlannedPackage& package) {
        if (package.kind == PlannedPackage::Kind::manual) return true;
        return package.kind == PlannedPackage::Kind::compiled ? environment.find(package.name) != nullptr
                                                              : solve::is_satisfied(environment, package);
    };
    if (!std::ranges::all_of(plan.packages, is_there)) return;
    std::erase_if(plan.stages, [](const Fix& stage) { return stage.scope == Fix::Scope::package; });
}

void add_kernel(apply::Work& work, const Plan& plan, const sources::Machine& machine) {
    const RegisterKernel action{{plan.environment, plan.interpreter}, file_name(plan.environment), plan.pypi_mirror};
    const std::string kernel =
        join_path(sources::jupyter_folder(machine), "kernels/" + fix::kernel_registration(action).back());
    if (plan.python && (plan.new_environment || !is_folder(kernel))) work.actions.emplace_back(action);
}

// Wheels are checked exactly once their sizes are known, which takes the environment's own Python.
Result<> check_room_to_begin(const apply::Work& work) {
    constexpr std::uint64_t for_python_and_pip = 400'000'000;
    return apply::each(actions_of<CreateEnvironment>(work.actions), [](const CreateEnvironment& action) {
        std::string folder = absolute_path(action.environment.prefix);
        while (!is_folder(folder) && folder != parent_path(folder)) folder = parent_path(folder);
        return apply::check_free_space(folder, for_python_and_pip, "setup.no-space");
    });
}

Result<Report> carry_out(const Context& context, const SetupOptions& options, apply::Work work, const Plan& plan) {
    for (Action& action : work.actions) {
        if (auto* creation = std::get_if<CreateEnvironment>(&action)) creation->for_setup = true;
    }
    if (const auto room = check_room_to_begin(work); !room) return fail(room.error());
    const std::vector<Message> changes = changes_of(work, context);
    const bool applies = !changes.empty() && agrees_to(context, changes);
    Result<Report> result = Report{{.diagnosis = {.undecided = true}}, context.dry_run ? 0 : declined_status};
    if (applies || (changes.empty() && !context.dry_run)) {
        auto done = applies ? execute(work, options.change.profile_shell, context) : apply::WorkDone{};
        if (!done) return fail("setup.stopped", {{"reason", done.error()}});
        if (plan.python) done->environment = absolute_path(plan.environment);
        done->has_kernel |= actions_of<RegisterKernel>(work.actions).empty() && options.bundle.empty();
        result = finish_setup(context, options, plan, *done);
    }
    if (!result) return result;
    add_stages_by_hand(result->advice, stages_by_hand(plan));
    append(result->document.fields, {{"plan", report::plan_value(plan)}, {"applied", applies}, {"changes", changes}});
    return result;
}

// Pins are moved only for someone who has seen which, or who has asked for it.
Result<Report> offer_nearest(const Context& context, SetupOptions options, const PlannedSetup& planned) {
    const solve::Outcome& outcome = planned.outcome;
    const Report refusal{report::plan_document(planned.snapshot, outcome, {}), unfinished_status};
    if (!outcome.nearest_is_here || options.request.files_read.empty() || options.request.takes_nearest ||
        options.change.unattended || context.dry_run)
        return refusal;
    report::Document offer{.diagnosis = {filtered(outcome.diagnosis.findings, [](const Finding& finding) {
                               return finding.severity == Severity::error || finding.id == FindingId::pin_moved;
                           })}};
    for (Finding& finding : offer.diagnosis.findings) finding.fixes.clear();
    offer.findings();
    context.ui.show(offer);
    if (!context.ui.ask(Message{"whole.ask-nearest"})) return refusal;
    options.request.takes_nearest = true;
    return set_up(context, options);
}

Result<Report> set_up_from_bundle(const Context& context, const SetupOptions& options) {
    auto prepared = place_for_bundle(context, options).and_then([&](const std::string& place) {
        return prepare_bundle(context, options.bundle, place);
    });
    if (!prepared) return fail(prepared.error());
    const Plan& plan = prepared->bundle.plan;
    if (!apply::wheel_in(prepared->work.source.bundled_wheels, "ipykernel").empty())
        add_kernel(prepared->work, plan, context.machine);
    auto result = carry_out(context, options, prepared->work, plan);
    // Whatever went wrong, the driver or the runtime in the bundle may be what is missing.
    if (!result || result->document.diagnosis.verdict() != Health::ok) {
        for (const Message& sentence : prepared->installers)
            result ? result->advice.paragraph(sentence) : context.ui.say(sentence);
    }
    return result;
}

}  // namespace

Result<Report> set_up(const Context& context, const SetupOptions& options) {
    if (const auto settled = settle_interrupted_run(context); !settled) return fail(settled.error());
    if (!options.bundle.empty()) return set_up_from_bundle(context, options);
    auto planned = plan_setup(context, options);
    if (!planned) return fail(planned.error());
    const Snapshot& snapshot = planned->snapshot;
    solve::Outcome& outcome = planned->outcome;
    std::erase_if(outcome.diagnosis.findings,
                  [](const Finding& note) { return note.id == FindingId::usage && note.subject == "conda"; });

    auto faults = driver_faults(snapshot, outcome.plan, options.change.mirror);
    const auto prerequisites = outcome.plan ? prerequisites_of(*outcome.plan, snapshot.host) : std::vector<Fix>{};
    if (!faults.empty() || !prerequisites.empty()) return stop_for_person(*planned, std::move(faults), prerequisites);
    if (!outcome.plan) return offer_nearest(context, options, *planned);

    Plan plan = with_index(*outcome.plan, options.change.index);
    report::Document choices{.diagnosis = outcome.diagnosis};
    report::add_plan_target(choices, snapshot);
    report::add_plan_choices(choices, plan);
    choices.findings();
    context.ui.show(choices);
    if (plan.python && !plan.new_environment) drop_what_is_installed(plan, *snapshot.main_environment());
    auto work = work_for(context, options.change, snapshot, plan);
    if (!work) return fail(work.error());
    if (!options.request.index.empty()) work->source.mirrors.settled.emplace_back("pypi");
    add_kernel(*work, plan, context.machine);
    return carry_out(context, options, std::move(*work), plan);
}

}  // namespace cudafit::app
