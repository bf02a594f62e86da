#include "cli/help.hpp"

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "core/base/strings.hpp"

namespace cudafit::cli {
namespace {

using report::say;

Result<int> run_help(const Invocation& invocation) {
    if (invocation.operands.empty()) return print(invocation, overview());
    return command_named(invocation.operands.front()).map([&](const Command& command) {
        return print(invocation, help_for(command));
    });
}

const Registration help_command([] {
    return Command{
        .name = "help", .summary = "cli.help", .operands = {"[COMMAND]", 0, 1}, .reports = false, .run = run_help};
});

}  // namespace

std::string option_synopsis(const Option& option) {
    return (option.short_name.empty() ? "" : option.short_name + ", ") + option.name + " " + option.value_name;
}

Message help_for(const Option& option) {
    const Message help{option.help};
    return option.choices.empty() ? help : Message{"cli.with-choices", {{"help", help}, {"choices", option.choices}}};
}

std::string usage_of(const Command& command) {
    std::string usage = "cudafit " + command.name + " [OPTIONS]";
    if (!command.operands.usage.empty()) usage += " " + command.operands.usage;
    if (command.runs_another && !contains(usage, "--")) usage += " [-- COMMAND...]";
    return usage;
}

report::Document overview() {
    report::Document document;
    document.paragraph(say("cli.about"));
    document.heading(say("cli.usage"));
    document.line("  cudafit [COMMAND] [OPTIONS]");
    document.heading(say("cli.commands"));
    report::Rows rows;
    for (const auto& command : all_commands()) {
        if (command.rank > 0) rows.push_back({command.name, say(command.summary)});
    }
    document.table(rows, "  ");
    document.gap();
    document.paragraph(say("cli.more"));
    return document;
}

report::Document help_for(const Command& command) {
    report::Document document;
    document.paragraph(say(command.summary));
    document.heading(say("cli.usage"));
    document.line("  " + usage_of(command));
    document.heading(say("cli.options"));
    report::Rows rows;
    for (const auto& option : command.all_options()) rows.push_back({option_synopsis(option), help_for(option)});
    document.table(rows, "  ");
    if (!command.examples.empty()) document.heading(say("cli.examples"));
    for (const auto& example : command.examples) document.line("  " + example);
    return document;
}

}  // namespace cudafit::cli
