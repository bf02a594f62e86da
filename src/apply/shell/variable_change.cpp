#include "apply/shell/variable_change.hpp"

#include <fmt/format.h>

#include "core/base/data_files.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"

namespace cudafit::apply {
namespace {

using Kind = VariableChange::Kind;

bool same_list_entry(const std::string& left, const std::string& right) {
    const auto unquoted = [](const std::string& entry) { return replace_all(entry, "\"", ""); };
    return left == right || same_path(unquoted(left), unquoted(right));
}

bool has_list_entry(const std::vector<std::string>& entries, const std::string& wanted) {
    return std::ranges::any_of(entries, [&](const auto& entry) { return same_list_entry(entry, wanted); });
}

std::optional<std::string> joined_list(const std::vector<std::string>& entries, char separator) {
    if (entries.empty()) return std::nullopt;
    return join(entries, std::string(1, separator));
}

// Windows PowerShell reads a program's output in the console's code page, so only ASCII arrives for sure.
std::string powershell_ascii(std::string_view text) {
    std::string literal = "\"";
    for (std::size_t at = 0; at < text.size();) {
        const auto lead = static_cast<unsigned char>(text[at++]);
        unsigned point = lead < 0xC0 ? lead : lead & (lead < 0xE0 ? 0x1FU : (lead < 0xF0 ? 0x0FU : 0x07U));
        for (; lead >= 0xC0 && at < text.size() && (text[at] & 0xC0) == 0x80; ++at)
            point = point << 6 | (text[at] & 0x3F);
        if (point < 0x20 || point > 0x7E) {
            literal += fmt::format("$([char]::ConvertFromUtf32({}))", point);
        } else {
            literal +=
                fmt::format("{}{}", is_among(lead, std::string_view("`$\"")) ? "`" : "", static_cast<char>(lead));
        }
    }
    return literal + '"';
}

std::string assignment_line(const std::string& name, const std::string& value, Shell shell) {
    if (shell != Shell::powershell) return set_variable_line(name, value, shell);
    return fmt::format("$env:{} = {}", name, powershell_ascii(value));
}

// Each file defines cudafit_drop NAME ENTRY and cudafit_prepend NAME ENTRY. lists.sh also suits dash and zsh.
std::string with_list_functions(const std::string& lines, Shell shell) {
    switch (shell) {
        case Shell::fish:
            return fmt::format("{}{}functions -e cudafit_drop cudafit_prepend\n", asset("shell/lists.fish"), lines);
        case Shell::powershell: return fmt::format("& {{\n{}{}}}\n", asset("shell/lists.ps1"), lines);
        default:
            return fmt::format("{}{}unset -f cudafit_drop cudafit_prepend; unset cudafit_list\n",
                               asset("shell/lists.sh"), lines);
    }
}

}  // namespace

std::vector<VariableChange> changes_for(const ChangeVariable& action, const Variables& variables) {
    const std::string key = on_windows ? upper(action.name) : action.name;
    const bool is_list = (key.ends_with("PATH") && !key.starts_with("CUD")) || key == "INCLUDE" || key == "LIB";
    if (!is_list) return {{action.value ? Kind::set : Kind::unset, action.name, action.value.value_or("")}};

    auto present = split(value_of(variables, key).value_or(""), path_list_separator);
    auto wanted = split(action.value.value_or(""), path_list_separator);
    std::erase(present, "");
    std::erase(wanted, "");
    std::vector<VariableChange> changes;
    for (const auto& entry : present) {
        if (!is_among(entry, wanted)) add_once(changes, {Kind::drop, action.name, entry});
    }
    // The end that is already in order stays. What precedes it goes to the front, the last first.
    auto next = wanted.rbegin();
    for (auto entry = present.rbegin(); entry != present.rend() && next != wanted.rend(); ++entry) {
        if (*entry == *next) ++next;
    }
    for (; next != wanted.rend(); ++next) changes.push_back({Kind::prepend, action.name, *next});
    return changes;
}

std::optional<std::string> changed_value(const std::optional<std::string>& value, const VariableChange& change,
                                         char separator) {
    if (change.kind == Kind::set) return change.value;
    if (change.kind == Kind::unset) return std::nullopt;
    auto entries = split(value.value_or(""), separator);
    const auto dropped =
        std::erase_if(entries, [&](const auto& entry) { return same_list_entry(entry, change.value); });
    if (change.kind == Kind::drop && dropped == 0) return value;
    if (change.kind == Kind::prepend) entries.insert(entries.begin(), change.value);
    return joined_list(entries, separator);
}

Variables with_changes(Variables variables, const std::vector<VariableChange>& changes) {
    for (const auto& change : changes) {
        const std::string name = on_windows ? upper(change.name) : change.name;
        if (const auto value = changed_value(value_of(variables, name), change)) {
            variables[name] = *value;
        } else {
            variables.erase(name);
        }
    }
    return variables;
}

std::optional<std::string> undone_value(const std::optional<std::string>& before,
                                        const std::optional<std::string>& after,
                                        const std::optional<std::string>& current, bool is_list, char separator) {
    if (current == after) return before;
    if (!is_list) return current;
    const auto old_entries = split(before.value_or(""), separator);
    const auto new_entries = split(after.value_or(""), separator);
    auto entries = split(current.value_or(""), separator);
    std::erase_if(entries, [&](const auto& entry) {
        return has_list_entry(new_entries, entry) && !has_list_entry(old_entries, entry);
    });
    for (const auto& entry : old_entries) {
        if (!has_list_entry(new_entries, entry) && !has_list_entry(entries, entry)) entries.push_back(entry);
    }
    return joined_list(entries, separator);
}

std::string switching_script(const Variables& from, const Variables& to, Shell shell) {
    // `eval (cudafit use)` in fish joins the lines with spaces.
    const std::string_view ending = shell == Shell::cmd ? "\r\n" : ";\n";
    std::string script;
    for (const auto& [name, value] : from) {
        if (!to.contains(name)) script.append(unset_variable_line(name, shell)).append(ending);
    }
    for (const auto& [name, value] : to) {
        const bool always = name == "CUDA_HOME" || name == "CUDA_PATH" || name == "PATH";
        if (always || value_of(from, name) != value) script.append(assignment_line(name, value, shell)).append(ending);
    }
    return script;
}

std::string profile_script(const std::vector<VariableChange>& changes, Shell shell) {
    std::string lines;
    bool changes_lists = false;
    for (const auto& change : changes) {
        if (change.kind == Kind::set) {
            lines += assignment_line(change.name, change.value, shell);
        } else if (change.kind == Kind::unset) {
            lines += unset_variable_line(change.name, shell);
        } else {
            changes_lists = true;
            lines +=
                fmt::format("cudafit_{} {} {}", change.kind == Kind::drop ? "drop" : "prepend", change.name,
                            shell == Shell::powershell ? powershell_ascii(change.value) : quote(change.value, shell));
        }
        lines += '\n';
    }
    return changes_lists ? with_list_functions(lines, shell) : lines;
}

}  // namespace cudafit::apply
