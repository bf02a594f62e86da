#include "app/changes/bundle_report.hpp"

#include "app/changes/work_report.hpp"
#include "core/base/display.hpp"
#include "core/base/strings.hpp"
#include "core/report/findings.hpp"

namespace cudafit::report {
namespace {

std::string place_on_target(const apply::Bundle& bundle, const std::string& path) {
    return bundle.target.is_windows() ? replace_all(path, "/", "\\") : path;
}

Message prerequisite_step(const apply::Bundle& bundle, const apply::Prerequisite& item) {
    const bool is_archive = item.kind == "python" && !bundle.target.is_windows();
    const Argument what{"what", prerequisite_label(item)};
    if (item.path.empty()) {
        return {is_archive ? "bundle.step-fetch-archive" : "bundle.step-fetch", {what, {"address", item.address}}};
    }
    return {is_archive ? "bundle.step-unpacked" : "bundle.step-run",
            {what, {"path", place_on_target(bundle, item.path)}}};
}

void write_without_cudafit(Page& page, const apply::Bundle& bundle) {
    page.gap();
    page.paragraph(page.say("bundle.readme-without"));
    if (!bundle.target.is_windows()) page.line("    sha256sum -c SHA256SUMS");
    page.line("    python -m pip install --no-index --find-links wheels -r requirements.txt");
}

}  // namespace

Message prerequisite_label(const apply::Prerequisite& prerequisite) {
    if (prerequisite.kind == "vc-runtime") return Message{"bundle.vc-runtime"};
    return {prerequisite.kind == "driver" ? "bundle.driver" : "bundle.python", {{"version", prerequisite.version}}};
}

void write_bundle_contents(Page& page, const apply::BundleOrder& order) {
    std::vector<std::vector<std::string>> rows;
    for (const auto& package : order.packages) {
        const auto& size = package.file.size;
        rows.push_back({printable(package.name), printable(package.version), size ? apply::size_text(*size) : ""});
    }
    for (const auto& supply : order.supplies.all()) {
        rows.push_back({apply::product_name(supply.product), supply.version.text(),
                        supply.manifest ? apply::size_text(supply.selection.size()) : ""});
    }
    for (const auto& item : order.bundle.prerequisites) {
        if (!item.path.empty()) rows.push_back({page.say(prerequisite_label(item)), "", ""});
    }
    page.gap();
    page.table(rows, "  ");
    for (const auto& supply : order.supplies.all()) page.paragraph(page.say(licence_notice(supply.product)));
}

void write_missing_prerequisites(Page& page, const apply::Bundle& bundle) {
    const auto is_missing = [](const apply::Prerequisite& item) { return item.path.empty(); };
    if (std::ranges::none_of(bundle.prerequisites, is_missing)) return;
    page.gap();
    page.paragraph(page.say("bundle.take-along"));
    for (const auto& item : bundle.prerequisites) {
        if (is_missing(item))
            page.paragraph(page.say(prerequisite_label(item)) + page.say("report.colon") + printable(item.address),
                           "  ");
    }
}

std::string bundle_instructions(const Style& style, const apply::Bundle& bundle, const std::vector<Fix>& by_hand) {
    Page page({.language = style.language, .shell = style.shell, .marks = false, .width = 100});
    std::vector<std::string> contents;
    for (const auto& package : bundle.plan.packages) contents.push_back(package.requirement);
    if (bundle.plan.toolkit && bundle.plan.toolkit->install)
        contents.push_back("CUDA " + bundle.plan.toolkit->version.text());
    if (bundle.plan.cudnn && bundle.plan.cudnn->install)
        contents.push_back("cuDNN " + bundle.plan.cudnn->version.text());
    page.paragraph(page.say("bundle.readme-title", {{"system", bundle.target.name}, {"contents", contents}}));

    int count = 0;
    const auto next_lead = [&] {
        page.gap();
        return std::to_string(++count) + ". ";
    };
    const auto add_step = [&](const Message& text) { page.paragraph(page.say(text), next_lead()); };
    add_step(Message{"bundle.step-copy"});
    for (const auto& item : bundle.prerequisites) add_step(prerequisite_step(bundle, item));
    for (const auto& stage : by_hand) write_fix(page, stage, next_lead());
    add_step(Message{"bundle.step-install"});
    page.line("       cudafit install --from " + page.say("bundle.this-folder"));
    if (!bundle.plan.packages.empty()) {
        page.paragraph(page.say("bundle.step-environment", {{"python", bundle.plan.python.value_or(Version{})}}),
                       "   ");
        write_without_cudafit(page, bundle);
    }
    return page.text();
}

}  // namespace cudafit::report
