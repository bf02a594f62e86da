#include "app/changes/bundle_report.hpp"

#include "cli/changing/applying.hpp"
#include "cli/changing/progress.hpp"
#include "cli/output.hpp"
#include "cli/reporting/plan_request.hpp"
#include "cli/target.hpp"
#include "core/base/display.hpp"
#include "core/base/paths.hpp"
#include "core/report/findings.hpp"
#include "core/report/findings_json.hpp"
#include "core/report/plan.hpp"
#include "system/files.hpp"
#include "system/terminal.hpp"

namespace cudafit::cli {
namespace {

Finding bundle_warning(FindingId id, const std::string& subject, Message message) {
    return {.id = id, .severity = Severity::warning, .subject = subject, .message = std::move(message)};
}

class BundleRun {
public:
    BundleRun(const Invocation& invocation, Snapshot target, solve::Outcome outcome)
        : invocation_(invocation), target_(std::move(target)), outcome_(std::move(outcome)) {}

    Result<int> run() {
        if (!outcome_.plan) return finish();
        plan_ = with_index(*outcome_.plan, invocation_);
        const auto machine = sources::Machine::current();
        auto order = apply::Store::open(machine).and_then([&](const apply::Store& store) {
            return order_bundle(plan_, target_, nvidia_mirror(invocation_), store, machine,
                                Progress(style_).observer());
        });
        if (!order) return fail(order.error());
        review(*order);
        if (invocation_.has("--dry-run")) return finish();
        return write(*order).map([&] { return finish(); });
    }

private:
    void review(apply::BundleOrder& order) {
        // Of a machine that was only described, nothing tells that it lacks them.
        const std::string installers = invocation_.value("--installers").value_or("auto");
        for (auto& prerequisite : order.bundle.prerequisites) {
            if (installers == "none" || (installers == "auto" && !target_.complete)) prerequisite.path.clear();
        }
        auto& findings = outcome_.diagnosis.findings;
        for (const auto& name : order.left_out)
            findings.push_back(bundle_warning(FindingId::not_bundled, name, {"bundle.left-out", {{"name", name}}}));
        for (const auto& package : order.packages) {
            if (package.is_source)
                findings.push_back(bundle_warning(FindingId::source_only, package.name,
                                                  {"bundle.source-only", {{"name", package.name}}}));
        }
        bundle_ = order.bundle;
        report::Page page(style_);
        report::write_plan_target(page, target_);
        report::write_bundle_contents(page, order);
        page.gap();
        write_text(invocation_.json() ? Stream::errors : Stream::output, page.text());
    }

    Result<> write(const apply::BundleOrder& order) {
        if (auto made = make_folders(folder_); !made) return made;
        const auto filled = fill_bundle(order, folder_, Progress(style_).observer());
        if (!filled) return fail("bundle.interrupted", {{"reason", filled.error()}});
        for (const auto& setback : filled->setbacks) {
            outcome_.diagnosis.findings.push_back(
                bundle_warning(FindingId::installer_not_bundled, "installer", setback));
        }
        bundle_ = filled->bundle;
        written_ = true;
        return close_bundle(*bundle_, report::bundle_instructions(style_, *bundle_, stages_by_hand(plan_)), folder_);
    }

    int finish() const {
        if (invocation_.json()) {
            print_as_json();
        } else {
            print_as_text();
        }
        return outcome_.plan ? outcome_.diagnosis.exit_status(invocation_.strict()) : 1;
    }

    void print_as_json() const {
        Json json = report::diagnosis_json(outcome_.diagnosis, style_);
        json["plan"] = outcome_.plan ? report::plan_json(*outcome_.plan, style_) : Json(nullptr);
        json["bundle"] = bundle_ ? Json::parse(apply::bundle_manifest_text(*bundle_)) : Json(nullptr);
        json["folder"] = written_ ? Json(folder_) : Json(nullptr);
        print(json);
    }

    void print_as_text() const {
        report::Page page(style_);
        if (!bundle_) report::write_plan_target(page, target_);
        report::write_findings(page, outcome_.diagnosis.findings);
        if (bundle_) report::write_missing_prerequisites(page, *bundle_);
        if (bundle_ && written_) {
            page.gap();
            page.paragraph(page.say("bundle.done", {{"folder", folder_}, {"size", apply::size_text(bundle_->size())}}));
            page.line("  " +
                      printable(command_line({"cudafit", "install", "--from", file_name(folder_)}, style_.shell)));
        }
        print(page);
    }

    const Invocation& invocation_;
    Snapshot target_;
    solve::Outcome outcome_;
    report::Style style_ = style_for(invocation_, target_);
    std::string folder_ = absolute_path(invocation_.value("--output").value_or(""));
    Plan plan_;
    std::optional<apply::Bundle> bundle_;
    bool written_ = false;
};

Result<int> run_bundle(const Invocation& invocation) {
    const auto request = plan_request(invocation);
    if (!request) return fail(request.error());
    if (request->wishes.empty()) return fail("bundle.no-wishes");
    if (!invocation.has("--dry-run")) {
        const std::string folder = invocation.value("--output").value_or("");
        if (folder.empty()) return fail("bundle.no-output");
        if (const auto usable = apply::check_bundle_folder(folder); !usable) return fail(usable.error());
    }
    const auto snapshot = target_snapshot(
        invocation, {.hardware = sources::Scope::Hardware::listed, .python = sources::Scope::Python::packages});
    if (!snapshot) return fail(snapshot.error());
    const Snapshot target = apply::without_packages(*snapshot);
    return BundleRun(invocation, target, solve::solve(target, *request)).run();
}

const Registration bundle_command([] {
    return Command{
        .name = "bundle",
        .rank = 100,
        .summary = "bundle.summary",
        .operands = {"PACKAGE...",
                     0,
                     Operands::any,
                     {"torch", "torchvision", "tensorflow", "onnxruntime-gpu", "ultralytics", "cuda", "cudnn"}},
        .options = with_target_options(with_request_options(
            with_source_options({{"--output", "DIR", "bundle.option-output", "-o"},
                                 {"--installers", "WHICH", "bundle.option-installers", "", {"auto", "all", "none"}},
                                 {"--dry-run", "", "bundle.option-dry-run"},
                                 {"--yes", "", "bundle.option-yes", "-y"}}))),
        .examples = {"cudafit bundle torch torchvision --from snapshot.json -o usb/torch",
                     "cudafit bundle -r requirements.txt --from snapshot.json --mirror aliyun -o usb/project",
                     "cudafit bundle cuda cudnn --gpu \"GTX 1060\" --os windows10 -o usb/cuda"},
        .run = run_bundle};
});

}  // namespace
}  // namespace cudafit::cli
