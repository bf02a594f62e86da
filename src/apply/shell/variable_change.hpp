#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/shell.hpp"
#include "core/model/action.hpp"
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

}  // namespace cudafit::apply
