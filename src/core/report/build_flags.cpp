#include "core/report/build_flags.hpp"

#include "core/base/display.hpp"
#include "core/compat/machine.hpp"
#include "core/report/commands.hpp"
#include "core/report/findings.hpp"
#include "core/report/findings_json.hpp"

namespace cudafit::report {
namespace {

std::string build_tool_text(const Page& page, const PlannedTool& tool, const char* absent_key) {
    const std::string name = (tool.name.empty() ? "" : tool.name + " ") + tool.version.text();
    return page.dotted({printable(name), tool.install ? page.say(absent_key) : printable(tool.location)});
}

void write_build_basis(Page& page, const solve::BuildFlags& flags) {
    std::vector<std::vector<std::string>> rows;
    for (const auto& gpu : flags.gpus) rows.push_back({page.say("flags.row-gpu"), page.say(compat::gpu_label(gpu))});
    rows.push_back({"CUDA", build_tool_text(page, flags.toolkit, "flags.tool-assumed")});
    if (flags.cudnn) rows.push_back({"cuDNN", build_tool_text(page, *flags.cudnn, "flags.tool-assumed")});
    if (flags.compiler)
        rows.push_back(
            {page.say("flags.row-compiler"), build_tool_text(page, *flags.compiler, "flags.newest-accepted")});
    if (!flags.torch.empty()) rows.push_back({"torch", printable(flags.torch)});
    if (!flags.version.empty()) rows.push_back({flags.project, printable(flags.version)});
    page.table(rows);
}

Json build_tool_json(const std::optional<PlannedTool>& tool) {
    if (!tool) return nullptr;
    Json json{{"version", tool->version}, {"assumed", tool->install}};
    write_field(json, "name", tool->name);
    write_field(json, "path", tool->location);
    return json;
}

}  // namespace

void write_build_flags(Page& page, const solve::FlagsOutcome& outcome) {
    if (const auto& flags = outcome.flags) {
        write_build_basis(page, *flags);
        for (const auto& preparation : flags->preparations) {
            page.gap();
            page.paragraph(page.say(preparation.summary));
            write_fix(page, {.actions = preparation.actions}, "  ");
        }
        page.gap();
        const char* heading = page.style().shell == Shell::cmd ? "flags.build-in-cmd" : "flags.build";
        page.paragraph(page.say(heading));
        write_fix(page, {.actions = flags->steps}, "  ");
    }
    write_findings(page, outcome.diagnosis.findings);
}

Json build_flags_json(const solve::FlagsOutcome& outcome, const Style& style) {
    Json json = diagnosis_json(outcome.diagnosis, style);
    json["flags"] = nullptr;
    if (!outcome.flags) return json;
    const auto& flags = *outcome.flags;
    Json commands = Json::array();
    Json instructions = Json::array();
    for (const auto& line : lines_of(flags.steps, style))
        (line.is_command ? commands : instructions).push_back(line.text);
    Json preparations = Json::array();
    for (const auto& preparation : flags.preparations) preparations.push_back(fix_json(preparation, style));
    const auto text_or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
    json["flags"] = {{"project", flags.project},
                     {"version", text_or_null(flags.version)},
                     {"architectures", flags.targets},
                     {"toolkit", build_tool_json(flags.toolkit)},
                     {"cudnn", build_tool_json(flags.cudnn)},
                     {"compiler", build_tool_json(flags.compiler)},
                     {"torch", text_or_null(flags.torch)},
                     {"variables", flags.variables},
                     {"options", flags.options},
                     {"preparations", preparations},
                     {"instructions", instructions},
                     {"commands", commands}};
    return json;
}

}  // namespace cudafit::report
