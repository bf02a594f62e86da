#include "cli/changing/workflow.hpp"

#include <algorithm>

#include "cli/changing/terminal_ui.hpp"
#include "cli/output.hpp"
#include "cli/target.hpp"
#include "core/base/strings.hpp"
#include "core/model/json/snapshot_json.hpp"
#include "core/solve/compose/indexes.hpp"
#include "system/files.hpp"

namespace cudafit::cli {
namespace {

Result<Snapshot> snapshot_by_child(const Invocation& invocation, const Variables& variables,
                                   const std::string& environment) {
    std::vector<std::string> command{own_executable(), "snapshot", "--json", "--keep-names"};
    for (const char* name : {"--gpu", "--driver", "--lang", "--data"}) {
        for (const auto& value : invocation.values(name)) command.insert(command.end(), {name, value});
    }
    if (!environment.empty()) command.insert(command.end(), {"--python", environment});
    return run_captured({.command = command, .variables = variables})
        .and_then([](const Outcome& outcome) -> Result<Snapshot> {
            if (!outcome.succeeded()) return fail("fix.check-failed", {{"reason", trim(outcome.errors)}});
            return parse_snapshot(outcome.output, "cudafit snapshot");
        });
}

Result<app::Context> context_of(const Invocation& invocation, app::Ui& ui) {
    const auto machine = sources::Machine::current();
    return apply::Store::open(machine).map([&](const apply::Store& store) {
        return app::Context{ui,
                            machine,
                            store,
                            invocation.style,
                            invocation.has("--dry-run"),
                            std::bind_front(target_snapshot, invocation),
                            std::bind_front(snapshot_by_child, invocation)};
    });
}

// --nvidia-mirror; else --mirror, where that can stand for NVIDIA's host.
apply::Mirror nvidia_mirror(const Invocation& invocation) {
    if (const auto named = invocation.value("--nvidia-mirror")) return apply::Mirror(*named);
    const std::string mirror = invocation.value("--mirror").value_or("");
    if (mirror.empty()) return apply::Mirror();
    // Every mirror that has a name is in China.
    if (!contains(mirror, "://")) return apply::Mirror("cn");
    return apply::Mirror(solve::pypi_address(mirror).empty() ? mirror : "");
}

}  // namespace

Result<int> run_workflow(const Invocation& invocation,
                         const std::function<Result<app::Report>(const app::Context&)>& workflow, Stream aside) {
    TerminalUi ui(invocation, invocation.json() ? Stream::errors : aside);
    const auto result = context_of(invocation, ui).and_then(workflow);
    ui.end_progress();
    if (!result) return fail(result.error());
    write_text(Stream::output, result->script);
    const int status = print(invocation, result->document);
    ui.show(result->advice);
    return result->status.value_or(status);
}

std::vector<Option> with_hardware_options(std::vector<Option> own) {
    std::ranges::copy_if(with_target_options({}), std::back_inserter(own),
                         [](const Option& option) { return option.name == "--gpu" || option.name == "--driver"; });
    return own;
}

std::vector<Option> with_source_options(std::vector<Option> own) {
    own.insert(own.end(),
               {{"--index", "URL", "fix.option-index"}, {"--nvidia-mirror", "URL", "fix.option-nvidia-mirror"}});
    return own;
}

std::vector<Option> with_apply_options(std::vector<Option> own) {
    own.insert(own.end(), {{"--apply", "", "fix.option-apply"}, {"--yes", "", "fix.option-yes", "-y"}});
    return with_source_options(std::move(own));
}

app::ChangeOptions change_options(const Invocation& invocation) {
    // A script or an editor may be the parent, so the profile is the login shell's unless another is named.
    const auto login_shell = parse_shell(sources::Machine::current().variable("SHELL"));
    return {.environment = python_version_asked(invocation) ? "" : invocation.value("--python").value_or(""),
            .mirror = invocation.value("--mirror").value_or(""),
            .index = invocation.value("--index").value_or(""),
            .nvidia_mirror = nvidia_mirror(invocation),
            .profile_shell = login_shell && !invocation.has("--shell") ? *login_shell : invocation.style.shell};
}

Result<> prepare_to_apply(const Invocation& invocation) {
    if (!is_about_this_machine(invocation)) return fail("fix.not-this-machine");
    TerminalUi ui(invocation, Stream::errors);
    return context_of(invocation, ui).and_then(app::settle_interrupted_run);
}

Result<int> apply_plan(const Invocation& invocation, const Snapshot& snapshot, const Plan& plan,
                       const Diagnosis& diagnosis) {
    return run_workflow(invocation, [&](const app::Context& context) {
        return app::apply_plan(context, change_options(invocation), snapshot, plan, diagnosis);
    });
}

}  // namespace cudafit::cli
