#include "apply/shell/activation.hpp"
#include "apply/toolkits/toolkit_lookup.hpp"
#include "cli/output.hpp"
#include "core/base/strings.hpp"
#include "system/process.hpp"

namespace cudafit::cli {
namespace {

constexpr int command_not_found = 127;

Result<int> run_exec(const Invocation& invocation) {
    if (invocation.trailing.empty()) return fail("store.exec-needs-command");
    const auto machine = sources::Machine::current();
    const auto store = apply::Store::open(machine);
    if (!store) return fail(store.error());
    const auto toolkit = apply::toolkit_meant_by(invocation.operands, *store, machine);
    if (!toolkit) return fail(toolkit.error());

    const std::string& name = invocation.trailing.front();
    const std::string program = contains(name, "/") ? name : find_program(name, machine.variables).value_or("");
    const bool needs_libraries =
        invocation.has("--libraries") || (!on_windows && apply::links_toolkit_library(program, *toolkit, *store));
    const auto libraries = needs_libraries ? apply::Libraries::on_search_path : apply::Libraries::recorded_when_linking;
    const auto changes = apply::session_changes(*toolkit, *store, machine, libraries);
    const auto status = become({.command = invocation.trailing, .variables = with_changes(machine.variables, changes)});
    if (!status) tell(invocation.style, {"cli.failed", {{"reason", status.error()}}});
    return status.value_or(command_not_found);
}

const Registration exec_registration([] {
    return Command{.name = "exec",
                   .rank = 96,
                   .summary = "store.exec-summary",
                   .operands = {"[TOOLKIT]", 0, Operands::any},
                   .options = {{"--libraries", "", "store.option-libraries"}},
                   .reports = false,
                   .runs_another = true,
                   .examples = {"cudafit exec 12.4 -- nvcc --version", "cudafit exec -- cmake -B build",
                                "cudafit exec 11.8 --libraries -- python train.py"},
                   .run = run_exec};
});

}  // namespace
}  // namespace cudafit::cli
