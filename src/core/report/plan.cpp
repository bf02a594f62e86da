#include "core/report/plan.hpp"

#include <utility>

#include "core/base/display.hpp"
#include "core/base/strings.hpp"
#include "core/report/findings.hpp"
#include "core/solve/search/offers.hpp"

namespace cudafit::report {
namespace {

using StackRows = std::vector<std::vector<std::string>>;

void add_tool_row(StackRows& rows, const Page& page, const std::string& title, const std::optional<PlannedTool>& tool) {
    if (!tool) return;
    const std::string version(trim(tool->name + " " + tool->version.text()));
    rows.push_back({title, page.paint(version, Tone::strong), page.say(tool->reason)});
}

std::string planned_version_text(const PlannedPackage& package) {
    if (package.version.empty()) {
        const auto wish = solve::parse_wish(package.requirement);
        return wish && !wish->versions.empty() ? wish->versions.text() : "-";
    }
    return catalog::build_text(package.name, package.version, package.variant);
}

StackRows planned_stack(const Page& page, const Plan& plan) {
    StackRows rows;
    add_tool_row(rows, page, page.say("plan.row-driver"), plan.driver);
    if (plan.driver && plan.driver->install)
        rows.back()[1] = page.paint(">=" + plan.driver->version.text(), Tone::strong);
    add_tool_row(rows, page, page.say("plan.row-toolkit"), plan.toolkit);
    if (plan.driver && !plan.toolkit)
        rows.push_back({page.say("plan.row-toolkit"), "-", page.say("plan.no-toolkit-needed")});
    add_tool_row(rows, page, "cuDNN", plan.cudnn);
    add_tool_row(rows, page, page.say("plan.row-compiler"), plan.compiler);
    if (plan.python)
        rows.push_back({"Python", page.paint(plan.python->text(), Tone::strong), page.say(plan.python_reason)});
    std::vector<std::string> passed;
    for (const auto& package : plan.packages) {
        if (package.reason.key == "plan.reason-passed" || package.reason.key == "plan.reason-helper") {
            passed.push_back(package.name);
        } else {
            rows.push_back({printable(package.name), page.paint(printable(planned_version_text(package)), Tone::strong),
                            page.say(package.reason)});
        }
    }
    if (!passed.empty())
        rows.push_back({page.say("plan.row-others"), "-", page.say("plan.left-to-pip", {{"names", passed}})});
    return rows;
}

void write_wheel_addresses(Page& page, const Plan& plan) {
    bool first = true;
    for (const auto& package : plan.packages) {
        if (package.url.empty()) continue;
        if (std::exchange(first, false)) {
            page.gap();
            page.paragraph(page.say("plan.wheels"));
        }
        page.line("   " + printable(package.url));
    }
}

}  // namespace

void write_plan_target(Page& page, const Snapshot& snapshot) {
    std::vector<Message> gpus;
    for (const auto& gpu : compat::machine_of(snapshot).gpus) add_once(gpus, compat::gpu_label(gpu));
    if (gpus.empty()) return;
    page.paragraph(page.say("plan.target", {{"gpus", gpus}, {"system", compat::system_label(snapshot.host.system)}}));
    page.gap();
}

void write_plan(Page& page, const Plan& plan) {
    page.table(planned_stack(page, plan));
    int number = 0;
    for (const auto& stage : plan.stages) {
        page.gap();
        write_fix(page, stage, std::to_string(++number) + ". ");
    }
    page.gap();
    if (plan.stages.empty()) page.paragraph(page.say("plan.nothing-to-do"));
    write_wheel_addresses(page, plan);
}

void write_build_verdicts(Page& page, const std::vector<solve::BuildVerdict>& verdicts) {
    for (const auto& verdict : verdicts) {
        page.paragraph(page.say(verdict.reason), page.mark(verdict.fits ? Tone::good : Tone::bad) + " ");
    }
    page.gap();
}

}  // namespace cudafit::report
