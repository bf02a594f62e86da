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

const Registration inspect_command("inspect", run_inspect);

}  // namespace
}  // namespace cudafit::cli
