#include "cli/shell_scripts.hpp"

#include <fmt/format.h>

#include "core/base/strings.hpp"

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
std::vector<std::pair<std::string, std::string>> completion_table(const std::vector<Command>& commands) {
    std::vector<std::pair<std::string, std::string>> table{{"", ""}};
    std::vector<std::string> names;
    for (const Command& command : commands) {
        names.push_back(command.name);
        table.emplace_back(command.name, join(command.operands.suggestions, " "));
        std::vector<std::string> options;
        for (const Option& option : command.all_options()) {
            options.push_back(option.name);
            if (option.value_name.empty()) continue;
            for (const auto& name : spellings_of(option))
                table.emplace_back(command.name + " " + name, join(option.choices, " "));
        }
        table.emplace_back(command.name + " -", join(options, " "));
    }
    table.front().second = join(names, " ");
    return table;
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

}  // namespace

std::string bash_completion(const std::vector<Command>& commands) {
    std::string script = "_cudafit() {\n    local -A words=(\n";
    for (const auto& [key, words] : completion_table(commands))
        script += fmt::format("        [':{}']='{}'\n", key, words);
    return script + R"(    )
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} command= word key
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $word != -- ]] || return 0
        [[ -n $command || " ${words[:]} " != *" $word "* ]] || command=$word
    done
    key=":${command:-check} $previous"
    if [[ $previous != --?* && $previous != -[a-z] || -z ${words[$key]+set} ]]; then
        key=:$command
        [[ $current != -* ]] || key=":${command:-check} -"
    fi
    COMPREPLY=()
    for word in ${words[$key]}; do
        [[ $word != "$current"* ]] || COMPREPLY+=("$word")
    done
}
complete -o default -F _cudafit cudafit
)";
}

std::string powershell_completion(const std::vector<Command>& commands) {
    std::string script = R"(Register-ArgumentCompleter -Native -CommandName cudafit, cudafit.exe -ScriptBlock {
    param($current, $line, $cursor)
    $words = @{
)";
    for (const auto& [key, words] : completion_table(commands))
        script += fmt::format("        '{}' = '{}'\n", key, words);
    return script + R"script(    }
    $typed = @($line.CommandElements | Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { "$_" })
    $command = "$($typed | Where-Object { ($words[''] -split ' ') -contains $_ } | Select-Object -First 1)"
    $scope = if ($command) { $command } else { 'check' }
    $key = "$scope $($typed[-1])"
    if (-not $words.ContainsKey($key)) { $key = if ($current -like '-*') { "$scope -" } else { $command } }
    $words[$key] -split ' ' | Where-Object { $_ -and $_.StartsWith($current) }
}
)script";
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
    return fmt::format(R"(#compdef cudafit
_cudafit() {{
    local command=check
    local -a subcommands=(
{}    )
    if [[ $words[2] != -* ]]; then
        (( CURRENT > 2 )) || {{ _describe command subcommands; return }}
        command=$words[2]
        shift words
        (( CURRENT-- ))
    fi
    case $command in
{}    esac
}}
if [[ $funcstack[1] == _cudafit ]]; then _cudafit "$@"; else compdef _cudafit cudafit; fi
)",
                       listing, cases);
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

}  // namespace cudafit::cli
