#include "cli/changing/install_report.hpp"

#include <array>

#include "cli/output.hpp"
#include "core/base/display.hpp"
#include "core/base/strings.hpp"
#include "core/report/findings.hpp"
#include "core/report/findings_json.hpp"
#include "system/terminal.hpp"

namespace cudafit::cli {
namespace {

std::string licence_address(apply::Product product) {
    return product == apply::Product::cuda ? "https://docs.nvidia.com/cuda/eula/"
                                           : "https://docs.nvidia.com/deeplearning/cudnn/latest/reference/eula.html";
}

std::vector<std::string> licence_names(const InstallReport::Offer& offer) {
    std::vector<std::string> names;
    for (const auto& archive : offer.archives) {
        if (!archive.license.empty()) add_once(names, archive.license);
    }
    if (names.empty()) names.emplace_back(offer.product == apply::Product::cuda ? "CUDA Toolkit" : "cudnn");
    return names;
}

Json offer_json(const InstallReport::Offer& offer) {
    Json components = Json::array();
    for (const auto& archive : offer.archives) {
        components.push_back({{"name", archive.component}, {"version", archive.version}, {"size", archive.size}});
    }
    return {{"product", lower(apply::product_name(offer.product))},
            {"version", or_null(offer.version)},
            {"folder", offer.folder},
            {"size", offer.bytes},
            {"licenses", licence_names(offer)},
            {"components", components}};
}

}  // namespace

bool InstallReport::overrules(const compat::Verdict& objection) {
    if (!objection.refused()) return true;
    const bool forced = invocation_.has("--force");
    if (std::ranges::count(diagnosis_.findings, objection.id, &Finding::id) > 0) return forced;
    diagnosis_.findings.push_back({.id = objection.id,
                                   .severity = forced ? Severity::warning : Severity::error,
                                   .layer = Layer::toolkit,
                                   .subject = "toolkit",
                                   .message = objection.reason});
    if (!forced) advise(Message{"install.refused"});
    return forced;
}

void InstallReport::warn(FindingId id, const Message& message) {
    diagnosis_.findings.push_back(
        {.id = id, .severity = Severity::warning, .layer = Layer::toolkit, .subject = "toolkit", .message = message});
}

void InstallReport::write_offer(report::Page& page) const {
    const std::string title =
        apply::product_name(offer_.product) + (offer_.version ? " " + offer_.version->text() : "");
    page.line(page.paint(title, report::Tone::strong));
    std::vector<std::vector<std::string>> components;
    for (const auto& archive : offer_.archives) {
        components.push_back({archive.component, printable(archive.version), apply::size_text(archive.size)});
    }
    page.table(components, "  ");
    page.gap();
    page.table({{page.say("install.label-size"), apply::size_text(offer_.bytes)},
                {page.say("install.label-from"), printable(offer_.source)},
                {page.say("install.label-into"), printable(offer_.folder)},
                {page.say("install.label-licence"),
                 page.say("install.licence",
                          {{"names", licence_names(offer_)}, {"address", licence_address(offer_.product)}})}});
    page.line();
}

bool InstallReport::accepts(const Offer& offer) {
    offer_ = offer;
    report::Page page(invocation_.style);
    write_offer(page);
    write_text(invocation_.json() ? Stream::errors : Stream::output, page.text());
    if (invocation_.has("--dry-run")) {
        advise(Message{"install.dry-run-done"});
        return false;
    }
    declined_ = !invocation_.has("--yes") && !confirm(invocation_.style, Message{"install.question"});
    if (declined_) advise(Message{"install.declined"});
    return !declined_;
}

void InstallReport::succeeded(apply::Product product, const Version& version, const std::string& folder,
                              const Message& summary) {
    offer_.product = product;
    offer_.version = version;
    offer_.folder = folder;
    results_.push_back(summary);
}

void InstallReport::add_trial(const apply::Trial& trial) {
    using End = apply::Trial::End;
    constexpr std::array names{"no-compiler", "compile-failed", "compiled", "run-failed", "ran"};
    trial_ = names.at(static_cast<std::size_t>(trial.end));
    switch (trial.end) {
        case End::no_compiler:
            return advise(Message{on_windows ? "install.trial-no-msvc" : "install.trial-no-compiler"});
        case End::compile_failed:
            return warn(FindingId::test_kernel_failed, {"install.trial-compile-failed", {{"reason", trial.complaint}}});
        case End::run_failed:
            return warn(FindingId::test_kernel_failed, {"install.trial-run-failed", {{"reason", trial.complaint}}});
        case End::compiled: results_.emplace_back("install.trial-compiled"); return;
        case End::ran: results_.emplace_back("install.trial-ran"); return;
    }
}

int InstallReport::finish() const {
    if (invocation_.json()) {
        Json json = report::diagnosis_json(diagnosis_, invocation_.style);
        json["installed"] = !results_.empty();
        json["install"] = offer_.folder.empty() ? Json(nullptr) : offer_json(offer_);
        json["test_kernel"] = trial_.empty() ? Json(nullptr) : Json(trial_);
        print(json);
    } else {
        report::Page page(invocation_.style);
        for (const auto& result : results_) page.paragraph(page.say(result), page.mark(report::Tone::good) + " ");
        report::write_findings(page, diagnosis_.findings);
        page.gap();
        for (const auto& remark : remarks_) page.paragraph(page.say(remark));
        print(page);
    }
    return declined_ ? 1 : diagnosis_.exit_status(invocation_.strict());
}

}  // namespace cudafit::cli
