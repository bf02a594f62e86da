#include "app/bundles/bundle_text.hpp"

#include <algorithm>

#include "app/changes/change_list.hpp"
#include "core/base/strings.hpp"

namespace cudafit::app {
namespace {

using report::say;

Message prerequisite_step(const apply::Bundle& bundle, const apply::Prerequisite& item) {
    const bool windows = bundle.target.is_windows();
    const bool is_archive = item.kind == "python" && !windows;
    const Argument what{"what", prerequisite_label(item)};
    if (item.path.empty())
        return {is_archive ? "bundle.step-fetch-archive" : "bundle.step-fetch", {what, {"address", item.address}}};
    return {is_archive ? "bundle.step-unpacked" : "bundle.step-run",
            {what, {"path", windows ? replace_all(item.path, "/", "\\") : item.path}}};
}

}  // namespace

Message prerequisite_label(const apply::Prerequisite& prerequisite) {
    if (prerequisite.kind == "vc-runtime") return Message{"bundle.vc-runtime"};
    return {prerequisite.kind == "driver" ? "bundle.driver" : "bundle.python", {{"version", prerequisite.version}}};
}

void add_contents(report::Document& document, const apply::BundleContents& contents) {
    report::Rows rows;
    for (const auto& package : contents.packages)
        rows.push_back({package.name, package.version, package.file.size ? apply::size_text(*package.file.size) : ""});
    for (const auto& download : contents.downloads) {
        rows.push_back({product_name(download.product), download.version,
                        download.manifest ? apply::size_text(download.selection.size()) : ""});
    }
    for (const auto& item : contents.bundle.prerequisites) {
        if (!item.path.empty()) rows.push_back({prerequisite_label(item), "", ""});
    }
    document.gap();
    document.table(rows, "  ");
    for (const auto& download : contents.downloads) document.paragraph(licence_notice(download.product));
    document.gap();
}

void add_missing_prerequisites(report::Document& document, const apply::Bundle& bundle) {
    const auto is_missing = [](const apply::Prerequisite& item) { return item.path.empty(); };
    if (std::ranges::none_of(bundle.prerequisites, is_missing)) return;
    document.gap();
    document.paragraph(say("bundle.take-along"));
    for (const auto& item : bundle.prerequisites) {
        if (is_missing(item)) document.paragraph(prerequisite_label(item) + say("report.colon") + item.address, "  ");
    }
}

report::Document readme_of(const apply::Bundle& bundle, const std::vector<Fix>& by_hand) {
    const Plan& plan = bundle.plan;
    std::vector<std::string> contents(plan.packages.size());
    std::ranges::transform(plan.packages, contents.begin(), &PlannedPackage::requirement);
    if (plan.toolkit && plan.toolkit->install) contents.push_back("CUDA " + plan.toolkit->version.text());
    if (plan.cudnn && plan.cudnn->install) contents.push_back("cuDNN " + plan.cudnn->version.text());
    report::Document readme;
    readme.paragraph(say("bundle.readme-title", {{"system", bundle.target.name}, {"contents", contents}}));

    int count = 0;
    const auto next_lead = [&] {
        readme.gap();
        return std::to_string(++count) + ". ";
    };
    readme.paragraph(say("bundle.step-copy"), next_lead());
    for (const auto& item : bundle.prerequisites) readme.paragraph(prerequisite_step(bundle, item), next_lead());
    for (const auto& stage : by_hand) readme.steps(stage, next_lead());
    readme.paragraph(say("bundle.step-install"), next_lead());
    readme.line("       cudafit install --from " + say("bundle.this-folder"));
    if (plan.packages.empty()) return readme;
    readme.paragraph(say("bundle.step-environment", {{"python", plan.python.value_or(Version{})}}), "   ");
    readme.gap();
    readme.paragraph(say("bundle.readme-without"));
    if (!bundle.target.is_windows()) readme.line("    sha256sum -c SHA256SUMS");
    readme.line("    python -m pip install --no-index --find-links wheels -r requirements.txt");
    return readme;
}

}  // namespace cudafit::app
