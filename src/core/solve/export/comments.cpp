// What a file tells its reader.
#include <re2/re2.h>

#include "core/base/display.hpp"
#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/compat/machine.hpp"
#include "core/solve/export/parts.hpp"

namespace cudafit::solve::handing {

std::string in_quotes(std::string_view text) {
    return "\"" + replace_all(replace_all(printable(text), "\\", "\\\\"), "\"", "\\\"") + "\"";
}

std::string comment(const Handover& handover, const Message& sentence) { return "# " + handover.sentence(sentence); }

Lines commented_commands(const Handover& handover, const std::vector<Action>& actions) {
    return mapped(handover.commands(actions), [](const std::string& line) { return "#   " + line; });
}

Lines heading(const Handover& handover) {
    const Plan& plan = handover.plan;
    const System& system = handover.host.system;
    std::vector<std::string> target;
    for (const Gpu& gpu : compat::machine_of(handover.host).gpus)
        add_once(target, handover.sentence(compat::gpu_label(gpu)));
    target.emplace_back(system.is_windows() ? "Windows" : "Linux");
    if (!system.architecture.empty()) target.back() += " " + system.architecture;
    if (plan.python) target.push_back("Python " + plan.python->text());
    Lines lines{comment(handover, {"export.made-for", {{"target", target}}})};
    if (!plan.resolved) {
        if (plan.python) lines.push_back(comment(handover, Message{"export.not-locked"}));
        return lines;
    }
    lines.push_back(
        comment(handover, {plan.as_of.empty() ? "export.locked" : "export.locked-as-of", {{"date", plan.as_of}}}));
    if (find_first(*plan.resolved, &ResolvedRelease::of_stand_in) != nullptr)
        lines.push_back(comment(handover, Message{"export.stand-in"}));
    for (const MovedPin& pin : plan.moved) {
        lines.push_back(comment(handover, {pin.taken.empty() ? "export.left-out" : "export.moved",
                                           {{"asked", pin.name + pin.asked}, {"taken", pin.taken}}}));
    }
    return lines;
}

Lines tools_needed(const Handover& handover) {
    const Plan& plan = handover.plan;
    if (!plan.toolkit) return {};
    std::vector<std::string> tools{"CUDA Toolkit " + plan.toolkit->version.text()};
    if (plan.cudnn) tools.push_back("cuDNN " + plan.cudnn->version.text());
    if (plan.compiler) tools.push_back(plan.compiler->name);
    return {comment(handover, {"export.tools", {{"tools", tools}}})};
}

Lines manual_steps(const Handover& handover) {
    Lines lines;
    for (const PlannedPackage& package : handover.plan.packages) {
        if (package.kind == PlannedPackage::Kind::manual)
            lines.push_back(comment(handover, {"export.by-hand", {{"name", package.name}}}));
    }
    return lines;
}

Lines later_steps(const Handover& handover) {
    const bool exact = is_exact(handover.plan);
    std::vector<Action> actions;
    for (const auto& action : actions_of<InstallPackages>(handover.plan.actions())) {
        // Without dependencies, the list leaves out those that only pip can find.
        const bool is_open = exact && action.mode != InstallPackages::Mode::exact;
        if (action.environment.tool != Destination::Tool::conda && (is_open || !is_listed(action.packages.front())))
            actions.emplace_back(portable(action));
    }
    Lines lines = commented_commands(handover, actions);
    if (!lines.empty()) lines.insert(lines.begin(), comment(handover, Message{"export.afterwards"}));
    append(lines, manual_steps(handover));
    return lines;
}

std::string project_label(const Handover& handover) {
    static const RE2 others("[^a-z0-9]+");
    static const RE2 ends("^-|-$");
    const std::string& given = handover.plan.project_name;
    std::string name = lower(given.empty() ? file_name(parent_path(handover.path)) : given);
    RE2::GlobalReplace(&name, others, "-");
    RE2::GlobalReplace(&name, ends, "");
    return name.empty() ? "project" : name;
}

}  // namespace cudafit::solve::handing
