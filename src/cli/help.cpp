#include "cli/help.hpp"

#include "cli/output.hpp"
#include "cli/parse.hpp"
#include "core/base/strings.hpp"

namespace cudafit::cli {
namespace {

void write_help_heading(report::Page& page, const std::string& key) {
    page.gap();
    page.line(page.paint(page.say(key), report::Tone::strong));
}

Result<int> run_help(const Invocation& invocation) {
    report::Page page(invocation.style);
    if (invocation.operands.empty()) {
        write_overview(page);
    } else {
        const auto command = command_named(invocation.operands.front());
        if (!command) return fail(command.error());
        write_help(page, *command);
    }
    print(page);
    return 0;
}

const Registration help_command([] {
    return Command{
        .name = "help", .summary = "cli.help", .operands = {"[COMMAND]", 0, 1}, .reports = false, .run = run_help};
});

}  // namespace

std::vector<std::string> help_row(const report::Page& page, const Option& option) {
    const std::string names = option.short_name.empty() ? option.name : option.short_name + ", " + option.name;
    const Message help{option.help};
    const Message with_choices{"cli.with-choices", {{"help", help}, {"choices", option.choices}}};
    return {names + " " + option.value_name, page.say(option.choices.empty() ? help : with_choices)};
}

std::string usage_of(const Command& command) {
    std::string usage = "cudafit " + command.name + " [OPTIONS]";
    if (!command.operands.usage.empty()) usage += " " + command.operands.usage;
    if (command.runs_another && !contains(usage, "--")) usage += " [-- COMMAND...]";
    return usage;
}

void write_overview(report::Page& page) {
    page.paragraph(page.say("cli.about"));
    write_help_heading(page, "cli.usage");
    page.line("  cudafit [COMMAND] [OPTIONS]");
    write_help_heading(page, "cli.commands");
    std::vector<std::vector<std::string>> rows;
    for (const auto& command : all_commands()) {
        if (command.rank > 0) rows.push_back({command.name, page.say(command.summary)});
    }
    page.table(rows, "  ");
    page.gap();
    page.paragraph(page.say("cli.more"));
}

void write_help(report::Page& page, const Command& command) {
    page.paragraph(page.say(command.summary));
    write_help_heading(page, "cli.usage");
    page.line("  " + usage_of(command));
    write_help_heading(page, "cli.options");
    std::vector<std::vector<std::string>> rows;
    for (const auto& option : command.all_options()) rows.push_back(help_row(page, option));
    page.table(rows, "  ");
    if (!command.examples.empty()) write_help_heading(page, "cli.examples");
    for (const auto& example : command.examples) page.line("  " + example);
}

}  // namespace cudafit::cli
