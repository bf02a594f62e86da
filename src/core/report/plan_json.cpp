#include "core/report/findings.hpp"
#include "core/report/findings_json.hpp"
#include "core/report/plan.hpp"

namespace cudafit::report {
namespace {

Json planned_tool_json(const std::optional<PlannedTool>& tool, const Style& style) {
    if (!tool) return nullptr;
    Json json = {
        {"version", tool->version}, {"install", tool->install}, {"reason", word(tool->reason, style.language)}};
    write_field(json, "name", tool->name);
    write_field(json, "location", tool->location);
    return json;
}

Json planned_package_json(const PlannedPackage& package, const Style& style) {
    Json json = {{"name", package.name},
                 {"version", text_or_null(package.version)},
                 {"variant", text_or_null(package.variant)},
                 {"requirement", package.requirement},
                 {"reason", word(package.reason, style.language)}};
    write_field(json, "index", package.index.empty() ? package.extra_index : package.index);
    write_field(json, "links", package.links);
    write_field(json, "wheel", package.wheel);
    write_field(json, "url", package.url);
    write_field(json, "cuda", package.cuda);
    write_field(json, "cudnn", package.cudnn);
    write_field(json, "targets", package.targets);
    return json;
}

}  // namespace

Json plan_json(const Plan& plan, const Style& style) {
    const auto version_of = [](const std::optional<PlannedTool>& tool) {
        return tool ? Json(tool->version) : Json(nullptr);
    };
    Json json = {{"python", or_null(plan.python)},
                 {"toolkit", version_of(plan.toolkit)},
                 {"cudnn", version_of(plan.cudnn)},
                 {"commands", Json::array()},
                 {"packages", Json::array()},
                 {"new_environment", plan.new_environment},
                 {"interpreter", text_or_null(plan.interpreter)},
                 {"tools",
                  {{"driver", planned_tool_json(plan.driver, style)},
                   {"toolkit", planned_tool_json(plan.toolkit, style)},
                   {"cudnn", planned_tool_json(plan.cudnn, style)},
                   {"compiler", planned_tool_json(plan.compiler, style)}}},
                 {"stages", Json::array()}};
    for (const auto& package : plan.packages) json["packages"].push_back(planned_package_json(package, style));
    for (const auto& stage : plan.stages) {
        const Json written = fix_json(stage, style);
        json["stages"].push_back(written);
        if (stage.scope == Fix::Scope::manual) continue;
        for (const auto& command : written["commands"]) json["commands"].push_back(command);
    }
    return json;
}

}  // namespace cudafit::report
