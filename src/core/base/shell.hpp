#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Commands for a person to paste. Every value stays text in the shell it is written for.
namespace cudafit {

enum class Shell { bash, zsh, fish, powershell, cmd };

// From "zsh", "/bin/sh", "pwsh.exe" and the like.
std::optional<Shell> parse_shell(std::string_view name);
std::string shell_name(Shell shell);
// The shell that started this process; the system's usual one if that cannot be told.
Shell user_shell();

std::string quote(std::string_view argument, Shell shell);
std::string command_line(const std::vector<std::string>& arguments, Shell shell);
std::string set_variable_line(std::string_view name, std::string_view value, Shell shell);
std::string unset_variable_line(std::string_view name, Shell shell);

}  // namespace cudafit
