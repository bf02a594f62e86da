#include "core/base/shell.hpp"

#include <fmt/format.h>

#include "core/base/display.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"

namespace cudafit {
namespace {

bool needs_no_quotes(std::string_view argument, Shell shell) {
    const bool windows = shell == Shell::cmd || shell == Shell::powershell;
    const std::string_view harmless = windows ? "-_./:=+\\" : "-_./:=+,@%";
    // zsh expands a leading "=", and PowerShell splits -name=a.b and -name:a at the dot or colon.
    const bool short_option = argument.starts_with('-') && !argument.starts_with("--");
    if (argument.empty() || argument.starts_with('=')) return false;
    if (shell == Shell::powershell && short_option && argument.find_first_of(".:") != std::string_view::npos) {
        return false;
    }
    return std::ranges::all_of(argument, [&](char character) {
        return is_letter(character) || is_digit(character) || is_among(character, harmless);
    });
}

bool is_control_byte(char byte) { return static_cast<unsigned char>(byte) < 0x20 || byte == 0x7F; }

// Control codes are written as escapes, so that the line is both right and safe to show.
std::string escaped_bytes(std::string_view text, std::string_view escape) {
    std::string escaped;
    for (const char byte : text) {
        const bool plain = is_letter(byte) || is_digit(byte) || byte == '/' || byte == '.';
        escaped += plain ? std::string(1, byte) : fmt::format("{}{:02x}", escape, static_cast<unsigned char>(byte));
    }
    return escaped;
}

std::string posix_quoted(std::string_view text) {
    if (printable(text) != text) return "$'" + escaped_bytes(text, "\\x") + "'";
    return "'" + replace_all(text, "'", "'\\''") + "'";
}

std::string fish_quoted(std::string_view text) {
    if (printable(text) != text) return escaped_bytes(text, "\\X");
    return "'" + replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'") + "'";
}

std::string powershell_quoted(std::string_view text) {
    std::string doubled(text);
    // PowerShell takes the typographic single quotes for quotes too.
    for (const std::string mark : {"'", "‘", "’", "‚", "‛"})
        doubled = replace_all(doubled, mark, std::string(mark).append(mark));
    return "'" + doubled + "'";
}

// Quotes do not stop cmd from expanding %NAME%, so each percent sign stands escaped outside them.
std::string cmd_quoted(std::string_view text) {
    std::string quoted = "\"";
    std::size_t backslashes = 0;
    for (const char character : text) {
        if (character == '"' || character == '%') {
            quoted.append(backslashes, '\\').append(character == '"' ? "\"\"" : "\"^%\"");
        } else {
            quoted += is_control_byte(character) ? ' ' : character;
        }
        backslashes = character == '\\' ? backslashes + 1 : 0;
    }
    return quoted.append(backslashes, '\\') + '"';
}

std::string cmd_assignment(std::string_view name, std::string_view value) {
    const bool simple = std::ranges::none_of(value, [](char c) { return c == '"' || c == '%' || is_control_byte(c); });
    if (simple) return fmt::format("set \"{}={}\"", name, value);
    std::string line = fmt::format("set {}=", name);
    for (const char character : value) {
        if (is_among(character, std::string_view("^&|<>()\"%"))) line += '^';
        line += is_control_byte(character) ? ' ' : character;
    }
    return line;
}

}  // namespace

std::optional<Shell> parse_shell(std::string_view name) {
    const std::string program = lower(before(file_name(name), "."));
    if (program == "bash" || program == "sh" || program == "dash" || program == "ksh") return Shell::bash;
    if (program == "zsh") return Shell::zsh;
    if (program == "fish") return Shell::fish;
    if (program == "powershell" || program == "pwsh") return Shell::powershell;
    if (program == "cmd") return Shell::cmd;
    return std::nullopt;
}

std::string shell_name(Shell shell) {
    switch (shell) {
        case Shell::zsh: return "zsh";
        case Shell::fish: return "fish";
        case Shell::powershell: return "powershell";
        case Shell::cmd: return "cmd";
        default: return "bash";
    }
}

std::string quote(std::string_view argument, Shell shell) {
    if (needs_no_quotes(argument, shell)) return std::string(argument);
    switch (shell) {
        case Shell::fish: return fish_quoted(argument);
        case Shell::powershell: return powershell_quoted(argument);
        case Shell::cmd: return cmd_quoted(argument);
        default: return posix_quoted(argument);
    }
}

std::string command_line(const std::vector<std::string>& arguments, Shell shell) {
    std::vector<std::string> quoted(arguments.size());
    std::ranges::transform(arguments, quoted.begin(), [&](const auto& argument) { return quote(argument, shell); });
    const std::string line = join(quoted, " ");
    return shell == Shell::powershell && line.starts_with('\'') ? "& " + line : line;
}

std::string set_variable_line(std::string_view name, std::string_view value, Shell shell) {
    switch (shell) {
        case Shell::fish: return fmt::format("set -gx {} {}", name, quote(value, shell));
        case Shell::powershell: return fmt::format("$env:{} = {}", name, powershell_quoted(value));
        case Shell::cmd: return cmd_assignment(name, value);
        default: return fmt::format("export {}={}", name, quote(value, shell));
    }
}

std::string unset_variable_line(std::string_view name, Shell shell) {
    switch (shell) {
        case Shell::fish: return fmt::format("set -e {}", name);
        case Shell::powershell: return fmt::format("$env:{} = $null", name);
        case Shell::cmd: return cmd_assignment(name, "");
        default: return fmt::format("unset {}", name);
    }
}

}  // namespace cudafit
