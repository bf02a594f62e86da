#include <exception>

#include "app/data_folder.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "core/base/data_files.hpp"
#include "core/base/strings.hpp"
#include "core/report/render/render.hpp"
#include "system/terminal.hpp"

namespace cudafit::cli {
namespace {

constexpr int bad_usage = 2;

// Read ahead of parsing, so that a mistake on the command line is told in the language asked for.
report::Language language_asked(const std::vector<std::string>& arguments) {
    std::string language = user_locale();
    for (std::size_t index = 0; index < arguments.size() && arguments[index] != "--"; ++index) {
        if (arguments[index] == "--lang" && index + 1 < arguments.size()) language = arguments[index + 1];
        if (arguments[index].starts_with("--lang=")) language = after(arguments[index], "=");
    }
    return report::language_of(language);
}

report::Style style_for_terminal(report::Language language) {
    constexpr int widest = 120;
    const Terminal terminal = terminal_of(Stream::output);
    return {.language = language,
            .shell = user_shell(),
            .colour = terminal.escapes && value_of(current_variables(), "NO_COLOR").value_or("").empty(),
            .marks = terminal.marks,
            .width = static_cast<std::size_t>(std::clamp(terminal.columns - 1, 0, widest)),
            // PowerShell would read UTF-8 from a pipe in the console's code page.
            .ascii_json = on_windows};
}

Result<int> dispatch(std::vector<std::string> arguments, const report::Style& style) {
    const Command usual = command_named("check").value_or(Command{});
    const std::string name = take_command_name(arguments, usual.all_options());
    const auto asks_version = [](const std::string& argument) { return argument == "--version" || argument == "-V"; };
    const bool wants_version = name.empty() && std::erase_if(arguments, asks_version) > 0;

    const auto command = command_named(name.empty() ? "check" : name);
    if (!command) return fail(command.error());
    auto invocation = parse_arguments(*command, arguments);
    if (!invocation) return fail(invocation.error());
    invocation->command = command->name;
    invocation->style = style;
    invocation->style.shell = parse_shell(invocation->value("--shell").value_or("")).value_or(style.shell);
    if (const auto folder = invocation->value("--data")) {
        if (const auto overlaid = app::overlay_data(*folder); !overlaid) return fail(overlaid.error());
    }
    if (!wants_version && !invocation->has("--help")) return command->run(*invocation);

    report::Document version;
    version.line(report::say("cli.version", {{"version", CUDAFIT_VERSION}, {"date", trim(data_file("date.txt"))}}));
    const report::Document help = name.empty() ? overview() : help_for(*command);
    write_text(Stream::output, report::as_text(wants_version ? version : help, style));
    return 0;
}

int run_program(const std::vector<std::string>& arguments) {
    const report::Style style = style_for_terminal(language_asked(arguments));
    Result<int> status = 0;
    try {
        status = dispatch(arguments, style);
    } catch (const std::exception& error) {
        status = fail("cli.internal", {{"reason", error.what()}});
    }
    if (!status) tell(style, {"cli.failed", {{"reason", status.error()}}});
    if (arguments.empty() && owns_console()) {
        tell(style, Message{"cli.press-enter"});
        read_line();
    }
    return status.value_or(bad_usage);
}

}  // namespace
}  // namespace cudafit::cli

int main(int count, char** values) { return cudafit::cli::run_program(cudafit::program_arguments(count, values)); }
