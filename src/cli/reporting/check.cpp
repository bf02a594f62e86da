#include "cli/output.hpp"
#include "cli/target.hpp"
#include "core/api.hpp"

namespace cudafit::cli {
namespace {

Result<int> run_check(const Invocation& invocation) {
    if (invocation.json() && invocation.has("--markdown")) return fail("check.json-and-markdown");
    auto snapshot = whole_snapshot(invocation);
    if (!snapshot) return fail(snapshot.error());
    if (invocation.has("--markdown")) snapshot = shareable(invocation, *snapshot);
    return print(invocation, api::check(*snapshot));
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
