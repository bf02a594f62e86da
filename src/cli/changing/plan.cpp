// The commands that solve for the packages named: `plan` and `bundle`.
#include "app/bundles/workflows.hpp"
#include "app/planning.hpp"
#include "cli/changing/handover.hpp"
#include "cli/changing/request.hpp"
#include "cli/changing/workflow.hpp"
#include "cli/output.hpp"
#include "cli/target.hpp"
#include "core/api.hpp"

namespace cudafit::cli {
namespace {

// The wishes of --why. Without other wishes, the plan is for their packages.
Result<std::vector<solve::Wish>> wishes_asked_about(const Invocation& invocation, solve::Request& request) {
    std::vector<solve::Wish> wishes;
    const bool alone = request.wishes.empty();
    for (const auto& text : invocation.values("--why")) {
        auto wish = solve::parse_wish(text);
        if (!wish) return fail(wish.error());
        if (wish->family.empty()) return fail("plan.why-not-planned", {{"text", text}});
        if (alone) request.wishes.push_back(solve::with_versions(*wish, ""));
        wishes.push_back(std::move(*wish));
    }
    return wishes;
}

Result<solve::Outcome> outcome_for(const Invocation& invocation, const Snapshot& snapshot, solve::Request request) {
    const bool is_online = invocation.has("--online");
    if (!is_online && (!invocation.has("--apply") || invocation.has("--dry-run"))) {
        if (!request.as_of.empty()) request.note("plan.date-needs-online", {request.as_of});
        return solve::solve(snapshot, request);
    }
    solve::Outcome outcome;
    return run_aside(invocation,
                     [&](const app::Context& context) {
                         return plan_whole(context, change_options(invocation), snapshot, request,
                                           is_online ? app::Resolving::demanded : app::Resolving::where_possible)
                             .map([&](solve::Outcome found) { outcome = std::move(found); });
                     })
        .map([&] { return outcome; });
}

Result<int> run_plan(const Invocation& invocation) {
    auto request = plan_request(invocation);
    if (!request) return fail(request.error());
    const auto asked_about = wishes_asked_about(invocation, *request);
    if (!asked_about) return fail(asked_about.error());
    if (const auto filled = ask_for_pytorch_if_nothing(invocation, *request); !filled) return fail(filled.error());
    request->spares_base = !invocation.has("--python") || python_version_asked(invocation);
    const bool applies = invocation.has("--apply");
    if (const auto ready = applies ? prepare_to_apply(invocation) : Result<>{}; !ready) return fail(ready.error());
    auto snapshot = target_snapshot(
        invocation, {.hardware = sources::Scope::Hardware::listed, .python = sources::Scope::Python::packages});
    if (!snapshot) return fail(snapshot.error());

    const auto found = outcome_for(invocation, *snapshot, *request);
    if (!found) return fail(found.error());
    auto reply = api::plan(*snapshot, *request, *asked_about, *found);
    const solve::Outcome& outcome = reply.answer;
    const auto handed = outcome.plan ? hand_on(invocation, *outcome.plan, snapshot->host, reply.document) : Result<>{};
    if (!handed) return fail(handed.error());
    if (!applies || !outcome.plan || !invocation.json()) print(invocation, reply.document);
    if (!outcome.plan) return 1;
    if (!applies) return outcome.diagnosis.exit_status(invocation.strict());
    return run_workflow(invocation, [&](const app::Context& context) {
        return app::apply_plan(context, change_options(invocation), *snapshot, *outcome.plan, outcome.diagnosis);
    });
}

Result<int> run_bundle(const Invocation& invocation) {
    using Installers = app::BundleOptions::Installers;
    const auto request = plan_request(invocation);
    if (!request) return fail(request.error());
    const app::ChangeOptions shared = change_options(invocation);
    app::BundleOptions options{.request = *request,
                               .folder = invocation.value("--output").value_or(""),
                               .index = shared.index,
                               .nvidia_mirror = shared.nvidia_mirror,
                               .shell = parse_shell(invocation.value("--shell").value_or(""))};
    if (invocation.value("--installers") == "all") options.installers = Installers::all;
    if (invocation.value("--installers") == "none") options.installers = Installers::none;
    return run_workflow(invocation, [&](const app::Context& context) { return make_bundle(context, options); });
}

const Registration plan_registration("plan", run_plan);
const Registration bundle_registration("bundle", run_bundle);

}  // namespace
}  // namespace cudafit::cli
