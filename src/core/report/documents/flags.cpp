#include "core/compat/machine.hpp"
#include "core/report/documents/documents.hpp"

namespace cudafit::report {
namespace {

// Adds its row, and returns the same for JSON.
Value add_build_tool(Rows& rows, const Text& title, const std::optional<PlannedTool>& tool, const char* absent_key) {
    if (!tool) return {};
    rows.push_back(
        {title, dotted({joined({tool->name, tool->version}, " "), tool->install ? say(absent_key) : tool->location})});
    return Record{{"version", tool->version},
                  {"assumed", tool->install},
                  {"name", if_any(tool->name)},
                  {"path", if_any(tool->location)}};
}

Value add_build_fact(Rows& rows, const Text& title, const std::string& fact) {
    if (!fact.empty()) rows.push_back({title, fact});
    return null_if_empty(fact);
}

Record add_build_flags(Document& document, const solve::BuildFlags& flags, Shell shell) {
    Rows rows;
    for (const auto& gpu : flags.gpus) rows.push_back({say("flags.row-gpu"), compat::gpu_label(gpu)});
    const Value toolkit = add_build_tool(rows, "CUDA", flags.toolkit, "flags.tool-assumed");
    const Value cudnn = add_build_tool(rows, "cuDNN", flags.cudnn, "flags.tool-assumed");
    const Value compiler = add_build_tool(rows, say("flags.row-compiler"), flags.compiler, "flags.newest-accepted");
    const Value torch = add_build_fact(rows, "torch", flags.torch);
    const Value version = add_build_fact(rows, flags.project, flags.version);
    document.table(std::move(rows));
    for (const auto& preparation : flags.preparations) {
        document.gap();
        document.paragraph(preparation.summary);
        document.steps({.actions = preparation.actions}, "  ");
    }
    const Fix build{.actions = flags.steps};
    document.gap();
    document.paragraph(say(shell == Shell::cmd ? "flags.build-in-cmd" : "flags.build"));
    document.steps(build, "  ");
    return {{"project", flags.project},
            {"version", version},
            {"architectures", flags.targets},
            {"toolkit", toolkit},
            {"cudnn", cudnn},
            {"compiler", compiler},
            {"torch", torch},
            {"variables", record_of(flags.variables)},
            {"options", flags.options},
            {"preparations", flags.preparations},
            {"instructions", ActionLines{{build}, ActionLines::Which::sentences}},
            {"commands", ActionLines{{build}, ActionLines::Which::commands}}};
}

}  // namespace

Document flags_document(const solve::FlagsOutcome& outcome, Shell shell) {
    Document document{.diagnosis = outcome.diagnosis};
    document.field("flags", outcome.flags ? add_build_flags(document, *outcome.flags, shell) : Value());
    document.findings();
    return document;
}

}  // namespace cudafit::report
