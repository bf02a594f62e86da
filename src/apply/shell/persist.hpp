#pragma once

#include <string>
#include <vector>

#include "apply/shell/variable_change.hpp"
#include "apply/store/store.hpp"
#include "core/base/result.hpp"
#include "sources/machine/machine.hpp"

// Variable changes that outlast the terminal: a marked block in the shell's profile on Linux, the user's registry
// environment on Windows.
namespace cudafit::apply {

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
