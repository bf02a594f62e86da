#include <fmt/format.h>

#include "cli/output.hpp"
#include "core/base/data_files.hpp"
#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "system/terminal.hpp"

namespace cudafit::cli {
namespace {

bool names_a_path(std::string_view value_name) {
    return contains(value_name, "FILE") || contains(value_name, "DIR") || contains(value_name, "PATH");
}

std::vector<std::string> spellings_of(const Option& option) {
    if (option.short_name.empty()) return {option.name};
    return {option.name, option.short_name};
}

// For the shells whose script looks words up in a table. Its keys are "" for the commands' names, "COMMAND" for its
// operands, "COMMAND -" for its options and "COMMAND --option" for that option's values. No words mean any file.
std::string with_word_table(const char* script, const char* row_format, const std::vector<Command>& commands) {
    std::string table;
    const auto add = [&](const std::string& key, const std::vector<std::string>& words) {
        table += fmt::format(fmt::runtime(row_format), key, join(words, " "));
    };
    add("", mapped(commands, &Command::name));
    for (const Command& command : commands) {
        add(command.name, command.operands.suggestions);
        for (const Option& option : command.all_options()) {
            if (option.value_name.empty()) continue;
            for (const auto& name : spellings_of(option)) add(command.name + " " + name, option.choices);
        }
        add(command.name + " -", mapped(command.all_options(), &Option::name));
    }
    return replace_all(asset(script), "@WORDS@\n", table);
}

std::string zsh_specification(const Option& option, const std::string& spelling, report::Language language) {
    std::string help = word(Message{option.help}, language);
    for (const std::string special : {"\\", "[", "]", ":", "$", "`"})
        help = replace_all(help, special, fmt::format("\\{}", special));
    std::string specification = fmt::format("{}{}[{}]", option.repeatable ? "*" : "", spelling, help);
    if (!option.value_name.empty()) {
        const std::string any = names_a_path(option.value_name) ? "_files" : " ";
        specification += fmt::format(":{}:{}", option.value_name,
                                     option.choices.empty() ? any : "(" + join(option.choices, " ") + ")");
    }
    return quote(specification, Shell::zsh);
}

std::string fish_line(const std::string& condition, const Option& option, report::Language language) {
    const std::string help = word(Message{option.help}, language);
    std::vector<std::string> line{"complete", "-c", "cudafit", "-n", condition, "-l", option.name.substr(2),
                                  "-d",       help};
    if (!option.short_name.empty()) line.insert(line.end(), {"-s", option.short_name.substr(1)});
    if (!option.value_name.empty()) line.emplace_back(names_a_path(option.value_name) ? "-rF" : "-x");
    if (!option.choices.empty()) line.insert(line.end(), {"-a", join(option.choices, " ")});
    return command_line(line, Shell::fish) + "\n";
}

std::string zsh_completion(const std::vector<Command>& commands, report::Language language) {
    std::string listing;
    std::string cases;
    for (const Command& command : commands) {
        listing += fmt::format("        {}\n",
                               quote(command.name + ":" + word(Message{command.summary}, language), Shell::zsh));
        cases += fmt::format("    {}) _arguments -S", command.name);
        for (const Option& option : command.all_options()) {
            for (const auto& name : spellings_of(option))
                cases += " \\\n        " + zsh_specification(option, name, language);
        }
        const auto& suggestions = command.operands.suggestions;
        const std::string operands = suggestions.empty() ? "_files" : "(" + join(suggestions, " ") + ")";
        if (command.operands.most > 0) cases += " \\\n        " + quote("*: :" + operands, Shell::zsh);
        cases += " ;;\n";
    }
    return replace_all(replace_all(asset("completions/cudafit.zsh"), "@COMMANDS@\n", listing), "@CASES@\n", cases);
}

std::string fish_completion(const std::vector<Command>& commands, report::Language language) {
    std::string script;
    for (const Command& command : commands) {
        const auto add = [&](const std::string& condition, const std::string& words, const std::string& help) {
            script += command_line({"complete", "-c", "cudafit", "-n", condition, "-f", "-a", words, "-d", help},
                                   Shell::fish) +
                      "\n";
        };
        std::string condition = "__fish_seen_subcommand_from " + command.name;
        add("__fish_use_subcommand", command.name, word(Message{command.summary}, language));
        if (!command.operands.suggestions.empty()) add(condition, join(command.operands.suggestions, " "), "");
        if (command.name == "check") condition += "; or __fish_use_subcommand";
        for (const Option& option : command.all_options()) script += fish_line(condition, option, language);
    }
    return script;
}

const std::vector<std::string> completion_kinds{"bash", "zsh", "fish", "powershell", "man"};

Result<std::string> generated_text(const std::string& kind, report::Language language) {
    const auto commands = listed_commands();
    if (kind == "bash") return with_word_table("completions/cudafit.bash", "        [':{}']='{}'\n", commands);
    if (kind == "zsh") return zsh_completion(commands, language);
    if (kind == "fish") return fish_completion(commands, language);
    if (kind == "powershell") return with_word_table("completions/cudafit.ps1", "        '{}' = '{}'\n", commands);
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

const Registration completions_registration("completions", run_completions, completion_kinds);

}  // namespace
}  // namespace cudafit::cli
