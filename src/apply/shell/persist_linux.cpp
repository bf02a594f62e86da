#include <fmt/format.h>

#include "apply/shell/variable_change.hpp"
#include "core/base/paths.hpp"

namespace cudafit::apply {
namespace {

std::string profile_of(Shell shell, const sources::Machine& machine) {
    const auto folder_from = [&](const char* variable, const std::string& usual) {
        return machine.variable(variable).empty() ? usual : machine.variable(variable);
    };
    const std::string settings = folder_from("XDG_CONFIG_HOME", join_path(machine.home(), ".config"));
    switch (shell) {
        case Shell::zsh: return join_path(folder_from("ZDOTDIR", machine.home()), ".zshrc");
        case Shell::fish: return join_path(settings, "fish/config.fish");
        case Shell::powershell: return join_path(settings, "powershell/profile.ps1");
        default: return join_path(machine.home(), ".bashrc");
    }
}

std::string skipped_if_set(const std::string& variable, const std::string& lines, Shell shell) {
    if (variable.empty()) return lines;
    switch (shell) {
        case Shell::fish: return fmt::format("if not set -q {}\n{}end\n", variable, lines);
        case Shell::powershell: return fmt::format("if (-not $env:{}) {{\n{}}}\n", variable, lines);
        default: return fmt::format("if [ -z \"${{{}-}}\" ]; then\n{}fi\n", variable, lines);
    }
}

}  // namespace

Result<std::string> persist(const LastingChange& change, const Workspace& here) {
    if (here.machine.home().empty() || change.shell == Shell::cmd) return fail("store.no-profile");
    const std::string path = profile_of(change.shell, here.machine);
    const std::string lines =
        skipped_if_set(change.unless_set, profile_script(change.changes, change.shell), change.shell);
    return write_profile_block(path, change.owner, lines).map([&] { return std::string(path); });
}

Result<std::vector<std::string>> undo_persisted(const std::string& owner, const Workspace& here) {
    std::vector<std::string> places;
    if (here.machine.home().empty()) return places;
    for (const Shell shell : {Shell::bash, Shell::zsh, Shell::fish, Shell::powershell}) {
        const auto removed = remove_profile_block(profile_of(shell, here.machine), owner);
        if (!removed) return fail(removed.error());
        if (*removed) places.push_back(profile_of(shell, here.machine));
    }
    return places;
}

std::vector<std::string> path_entries_ahead_of_users() { return {}; }

}  // namespace cudafit::apply
