#include "cli/shell_scripts.hpp"
#include "system/terminal.hpp"

namespace cudafit::cli {
namespace {

const std::vector<std::string> completion_kinds{"bash", "zsh", "fish", "powershell", "man"};

Result<std::string> generated_text(const std::string& kind, report::Language language) {
    auto commands = all_commands();
    std::erase_if(commands, [](const Command& command) { return command.rank == 0; });
    if (kind == "bash") return bash_completion(commands);
    if (kind == "zsh") return zsh_completion(commands, language);
    if (kind == "fish") return fish_completion(commands, language);
    if (kind == "powershell") return powershell_completion(commands);
    if (kind == "man") return man_page(commands, language);
    return fail("completions.unknown", {{"name", kind}, {"choices", completion_kinds}});
}

Result<int> run_completions(const Invocation& invocation) {
    const std::string kind =
        invocation.operands.empty() ? shell_name(invocation.style.shell) : invocation.operands.front();
    return generated_text(kind, invocation.style.language).map([](const std::string& text) {
        write_text(Stream::output, text);
        return 0;
    });
}

const Registration completions_command([] {
    return Command{.name = "completions",
                   .rank = 110,
                   .summary = "completions.summary",
                   .operands = {"[SHELL|man]", 0, 1, completion_kinds},
                   .reports = false,
                   .examples = {"source <(cudafit completions bash)",
                                "cudafit completions powershell | Out-String | Invoke-Expression",
                                "cudafit completions man | man -l -"},
                   .run = run_completions};
});

}  // namespace
}  // namespace cudafit::cli
