#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apply/store/store.hpp"
#include "core/base/result.hpp"
#include "core/base/shell.hpp"
#include "core/model/action.hpp"
#include "sources/machine/machine.hpp"
#include "system/environment.hpp"

namespace cudafit::apply {

// One change to the environment. `prepend` and `drop` act on one entry of a list such as PATH, so they stay right
// whatever else the list holds by the time they are applied.
struct VariableChange {
    enum class Kind { set, unset, prepend, drop };
    Kind kind = Kind::set;
    std::string name;
    std::string value;

    bool operator==(const VariableChange&) const = default;
};

// What leads to the action's value. Of a list such as PATH only the entries that differ are touched.
std::vector<VariableChange> changes_for(const ChangeVariable& action, const Variables& variables);

// The variable's new value; empty if it is to be unset. The other entries of a list keep their spelling.
std::optional<std::string> changed_value(const std::optional<std::string>& value, const VariableChange& change,
                                         char separator = path_list_separator);
Variables with_changes(Variables variables, const std::vector<VariableChange>& changes);

// What takes back a change from `before` to `after`, keeping whatever else has happened to the variable since.
std::optional<std::string> undone_value(const std::optional<std::string>& before,
                                        const std::optional<std::string>& after,
                                        const std::optional<std::string>& current, bool is_list,
                                        char separator = path_list_separator);

// Lines that turn one environment into the other in a running shell.
std::string switching_script(const Variables& from, const Variables& to, Shell shell);
// Lines for a profile, which apply the changes to whatever they find. Not for cmd, which has no profile.
std::string profile_script(const std::vector<VariableChange>& changes, Shell shell);

// Variable changes that outlast the terminal: a marked block in the shell's profile on Linux, the user's registry
// environment on Windows.

struct LastingChange {
    // Who made it, in lower-case letters: "toolkit", "fix". Each owner has one change, undone on its own.
    std::string owner;
    std::vector<VariableChange> changes;
    Shell shell = Shell::bash;  // whose profile gets the block
    std::string unless_set;     // a variable whose presence makes a new shell skip the block
};

// Replaces the owner's earlier change. Returns the place for a person to read: a profile's path or a registry key.
Result<std::string> persist(const LastingChange& change, const Workspace& here);

// Puts back what was there, keeping what others have changed since. Returns the places changed; none if there was
// nothing to undo.
Result<std::vector<std::string>> undo_persisted(const std::string& owner, const Workspace& here);

// The entries of PATH that come before the user's own in every new terminal, which only an administrator can change.
std::vector<std::string> path_entries_ahead_of_users();

// A marked block in a file that is the user's. Adding and then removing it gives back the very same bytes.
// Replaces the owner's block, or adds it at the end, to which it also moves if another owner's follows. Makes the file
// if there is none.
Result<> write_profile_block(const std::string& path, const std::string& owner, const std::string& lines);
// Whether there was one. A file that was made for the block goes with it.
Result<bool> remove_profile_block(const std::string& path, const std::string& owner);

}  // namespace cudafit::apply
