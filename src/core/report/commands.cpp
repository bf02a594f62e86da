#include "core/report/commands.hpp"

#include "core/base/display.hpp"

namespace cudafit::report {

std::vector<ActionLine> lines_of(const std::vector<Action>& actions, const Style& style) {
    std::vector<ActionLine> lines;
    for (const Action& action : actions) {
        if (const auto* change = std::get_if<ChangeVariable>(&action)) {
            lines.push_back({printable(change->value ? set_variable_line(change->name, *change->value, style.shell)
                                                     : unset_variable_line(change->name, style.shell)),
                             true});
        } else if (const auto& manual = std::get<Manual>(action); manual.command.empty()) {
            lines.push_back({word(manual.text, style.language)});
        } else {
            lines.push_back({printable(command_line(manual.command, style.shell)), true});
        }
    }
    return lines;
}

}  // namespace cudafit::report
