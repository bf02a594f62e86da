#include "app/inspect.hpp"
#include "cli/output.hpp"
#include "cli/target.hpp"

namespace cudafit::cli {
namespace {

Result<int> run_inspect(const Invocation& invocation) {
    const auto target = [&](const sources::Scope& scope) { return target_snapshot(invocation, scope); };
    const auto result = app::inspect(invocation.operands, target, is_about_this_machine(invocation));
    if (!result) return fail(result.error());
    const int status = print(invocation, result->document);
    return result->all_read ? status : 2;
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
