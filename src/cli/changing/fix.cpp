#include "cli/changing/workflow.hpp"
#include "cli/target.hpp"

namespace cudafit::cli {
namespace {

Result<int> run_fix(const Invocation& invocation) {
    if (const auto version = python_version_asked(invocation))
        return fail("check.python-is-version", {{"version", *version}});
    return run_workflow(invocation, [&](const app::Context& context) {
        return (invocation.has("--undo") ? app::undo_last_change : app::fix_machine)(context,
                                                                                     change_options(invocation));
    });
}

const Registration fix_registration([] {
    return Command{
        .name = "fix",
        .rank = 105,
        .summary = "fix.summary",
        .options = with_hardware_options(with_source_options({python_option(),
                                                              {"--undo", "", "fix.option-undo"},
                                                              {"--yes", "", "fix.option-yes", "-y"},
                                                              {"--dry-run", "", "fix.option-dry-run"},
                                                              {"--mirror", "NAME|URL", "plan.option-mirror"}})),
        .examples = {"cudafit fix", "cudafit fix --python ~/envs/yolo --mirror aliyun", "cudafit fix --undo"},
        .run = run_fix};
});

}  // namespace
}  // namespace cudafit::cli
