// The commands for toolkits that are installed.
#include "app/toolkits/workflows.hpp"
#include "apply/toolkits/releases.hpp"
#include "cli/changing/workflow.hpp"
#include "system/terminal.hpp"

namespace cudafit::cli {
namespace {

Result<int> run_list(const Invocation& invocation) { return run_workflow(invocation, app::list_toolkits); }

Result<int> run_use(const Invocation& invocation) {
    if (invocation.has("--undo")) return run_workflow(invocation, app::undo_default_toolkit);
    app::UseOptions options{.toolkit = invocation.operands,
                            .pin = invocation.has("--pin"),
                            .opens_shell = terminal_of(Stream::output).interactive && input_is_interactive(),
                            .force = invocation.has("--force")};
    if (invocation.has("--default")) options.default_in = change_options(invocation).profile_shell;
    if (invocation.has("--libraries")) options.libraries = apply::Libraries::on_search_path;
    // A shell may be reading standard output.
    return run_workflow(
        invocation, [&](const app::Context& context) { return use_toolkit(context, options); }, Stream::errors);
}

Result<int> run_exec(const Invocation& invocation) {
    const app::ExecOptions options{invocation.operands, invocation.trailing, invocation.has("--libraries")};
    return run_workflow(invocation, [&](const app::Context& context) { return exec_with_toolkit(context, options); });
}

Result<int> run_remove(const Invocation& invocation) {
    std::vector<std::string> words = invocation.operands;
    if (words[0] == "downloads") return run_workflow(invocation, app::remove_downloads);
    const apply::Product product = apply::take_product_word(words);
    const app::RemoveOptions options{product, words.empty() ? "" : words[0], invocation.value("--cuda").value_or(""),
                                     input_is_interactive()};
    if (words.size() > 1 || (product == apply::Product::cuda && options.request.empty()))
        return fail("store.remove-what");
    return run_workflow(invocation, [&](const app::Context& context) { return remove_installed(context, options); });
}

const Registration list_registration([] {
    return Command{
        .name = "list", .rank = 92, .summary = "store.list-summary", .examples = {"cudafit list"}, .run = run_list};
});

const Registration use_registration([] {
    return Command{
        .name = "use",
        .rank = 94,
        .summary = "store.use-summary",
        .operands = {"[TOOLKIT]", 0, 2},
        .options = with_hardware_options({{"--default", "", "store.option-default"},
                                          {"--undo", "", "store.option-undo"},
                                          {"--pin", "", "store.option-pin"},
                                          {"--libraries", "", "store.option-libraries"},
                                          {"--force", "", "store.option-force"}}),
        .reports = false,
        .examples = {"cudafit use 12.4", "eval \"$(cudafit use 12.4)\"", "cudafit use 12.4 | Invoke-Expression",
                     "cudafit use 12.4 --default", "cudafit use --default --undo"},
        .run = run_use};
});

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

const Registration remove_registration([] {
    return Command{
        .name = "remove",
        .rank = 98,
        .summary = "store.remove-summary",
        .operands = {"[cuda|cudnn|downloads] [VERSION]", 1, 2, {"cuda", "cudnn", "downloads"}},
        .options = {{"--cuda", "TOOLKIT", "store.option-remove-cuda"}, {"--yes", "", "store.option-yes", "-y"}},
        .reports = false,
        .examples = {"cudafit remove 12.4", "cudafit remove cudnn --cuda 12.4", "cudafit remove downloads"},
        .run = run_remove};
});

}  // namespace
}  // namespace cudafit::cli
