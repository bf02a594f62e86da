#include <fmt/format.h>

#include "apply/download/digest.hpp"
#include "apply/shell/activation.hpp"
#include "apply/store/disk.hpp"
#include "core/base/paths.hpp"
#include "system/files.hpp"

namespace cudafit::apply {
namespace {

// In a folder named by its content, so that two shells never share a file that differs. Returns the folder.
Result<std::string> write_start_up_file(const Store& store, std::string_view name, const std::string& content) {
    const std::string folder = store.path("shells/" + sha256_of(content).substr(0, 12));
    return write_new_file(join_path(folder, name), content).map([&] { return std::string(folder); });
}

std::string read_if_there(const std::string& quoted_path) { return fmt::format("[ -f {0} ] && . {0}\n", quoted_path); }

// zsh takes another start-up file only through ZDOTDIR, and garbles one that is not ASCII. So it starts in that
// folder with ZDOTDIR=. and is then put back.
std::string zsh_own_start_up(const sources::Machine& machine) {
    const std::string own = machine.variable("ZDOTDIR");
    return fmt::format("cd -q {}\n{}\n{}{}", quote(current_folder(), Shell::zsh),
                       own.empty() ? "unset ZDOTDIR" : set_variable_line("ZDOTDIR", own, Shell::zsh),
                       read_if_there("\"${ZDOTDIR:-$HOME}/.zshenv\""), read_if_there("\"${ZDOTDIR:-$HOME}/.zshrc\""));
}

}  // namespace

Result<Launch> subshell_with(const std::vector<VariableChange>& changes, Shell shell, const Workspace& here) {
    Launch launch{.command = {shell_name(shell)}, .variables = with_changes(here.machine.variables, changes)};
    if (shell == Shell::powershell) {
        launch.command = {find_program("pwsh", here.machine.variables).value_or("powershell"), "-NoLogo"};
    }
    if (shell == Shell::powershell || shell == Shell::cmd || on_windows) return launch;

    const std::string script = profile_script(changes, shell);
    if (shell == Shell::fish) {
        launch.command = {"fish", "--init-command", script};
        return launch;
    }
    if (shell == Shell::zsh) {
        return write_start_up_file(here.store, ".zshrc", zsh_own_start_up(here.machine) + script)
            .map([&](const std::string& folder) {
                (*launch.variables)["ZDOTDIR"] = ".";
                launch.folder = folder;
                return launch;
            });
    }
    return write_start_up_file(here.store, "bashrc", read_if_there("~/.bashrc") + script)
        .map([&](const std::string& folder) {
            launch.command = {"bash", "--rcfile", join_path(folder, "bashrc")};
            return launch;
        });
}

}  // namespace cudafit::apply
