// A requirements file, and an environment.yml, which holds one.
#include "core/base/lists.hpp"
#include "core/base/shell.hpp"
#include "core/base/strings.hpp"
#include "core/solve/export/parts.hpp"

namespace cudafit::solve::handing {
namespace {

// "--find-links=a b" as a line of a file, which pip splits as a shell would.
std::string option_line(const std::string& option) {
    const bool needs_quotes = option.find_first_of(" \t\\\"'") != std::string::npos;
    if (!needs_quotes) return option;
    // pip cuts a comment off before it looks at quotes.
    return std::string(before(option, "=")) + "=" + replace_all(quote(after(option, "="), Shell::bash), " #", " ''#");
}

std::string package_line(const PlannedPackage& package) {
    if (package.requirement.starts_with('-')) return option_line(package.requirement);
    const std::string path = wanted_by(package).requirement.address;
    if (!contains(path, " #") || python::is_url(path)) return package.requirement;
    const std::string encoded = replace_all(replace_all(replace_all(path, "%", "%25"), " ", "%20"), "#", "%23");
    return replace_all(package.requirement, path, "file:" + encoded);
}

// What pip cannot install from such a file stands in it as a comment.
Lines requirement_lines(const Plan& plan) {
    Lines lines;
    if (!plan.pypi_mirror.empty()) lines.push_back("--index-url " + plan.pypi_mirror);
    for (const auto& option : plan.pip_options) lines.push_back(option_line(option));
    for (const auto& package : plan.packages) {
        const std::string& index = package.index.empty() ? package.extra_index : package.index;
        if (!index.empty()) add_once(lines, "--extra-index-url " + index);
        if (!package.links.empty()) add_once(lines, "--find-links " + package.links);
    }
    for (const auto& package : plan.packages) lines.push_back((is_listed(package) ? "" : "# ") + package_line(package));
    return lines;
}

}  // namespace

Lines requirements_file(const Handover& handover) {
    const Plan& plan = handover.plan;
    Lines lines;
    if (plan.python) lines.push_back("# Python " + plan.python->text());
    if (plan.resolved) {
        append(lines, heading(handover));
        append(lines, tools_needed(handover));
        if (is_exact(plan)) lines.push_back(comment(handover, Message{"export.no-deps"}));
    }
    append(lines, requirement_lines(plan));
    if (plan.resolved) append(lines, later_steps(handover));
    return lines;
}

Result<Lines> conda_file(Handover handover) {
    const Plan& plan = handover.plan;
    if (!plan.python) return fail("export.no-packages");
    move_paths(handover);  // conda runs pip in the file's folder
    std::vector<std::string> channels;
    std::vector<std::string> specs{"python=" + plan.python->text(), "pip"};
    for (const auto& action : actions_of<CreateEnvironment>(plan.actions())) channels = action.environment.channels;
    if (channels.empty()) channels = {"conda-forge"};
    for (const auto& action : actions_of<InstallPackages>(plan.actions())) {
        if (action.environment.tool != Destination::Tool::conda) continue;
        for (const auto& channel : action.environment.channels) add_once(channels, channel);
        append(specs, mapped(action.packages, &PlannedPackage::requirement));
    }

    Lines lines = heading(handover);
    append(lines, tools_needed(handover));
    if (is_exact(plan)) lines.push_back(comment(handover, Message{"export.no-deps-conda"}));
    const std::string name = project_label(handover);
    // Those two are names of conda's own environment.
    append(lines, {"name: " + in_quotes(name == "base" || name == "root" ? "project" : name), "channels:"});
    for (const auto& channel : channels) lines.push_back("  - " + in_quotes(channel));
    append(lines, {"  - \"nodefaults\"", "dependencies:"});
    for (const auto& spec : specs) lines.push_back("  - " + in_quotes(spec));
    if (std::ranges::any_of(plan.packages, is_listed)) {
        lines.emplace_back("  - pip:");
        for (const auto& line : requirement_lines(plan)) {
            if (!line.starts_with('#')) lines.push_back("      - " + in_quotes(line));
        }
    }
    append(lines, later_steps(handover));
    return lines;
}

}  // namespace cudafit::solve::handing
