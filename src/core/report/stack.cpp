#include "core/report/stack.hpp"

#include <array>
#include <utility>

#include "core/base/display.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/check/checks.hpp"
#include "core/compat/toolkit.hpp"
#include "core/report/findings.hpp"
#include "core/report/stack_python.hpp"

namespace cudafit::report {
namespace {

// Writes a layer's name before its first line only.
class LayerLines {
public:
    LayerLines(Page& page, const std::string& name_key) : page_(page), name_(page.say(name_key)) {}

    std::string lead() {
        constexpr std::size_t name_width = 10;
        return pad_right(page_.paint(std::exchange(name_, ""), Tone::strong), name_width);
    }
    void add(Tone tone, std::vector<std::string> parts) {
        page_.paragraph(page_.dotted(std::move(parts)), lead() + page_.mark(tone) + " ");
    }
    bool empty() const { return !name_.empty(); }

private:
    Page& page_;
    std::string name_;
};

std::string named_version(const std::string& name, const std::optional<Version>& version) {
    return version ? name + version->text() : "";
}

void write_system_layer(Page& page, const System& system) {
    if (system.os == Os::unknown) return;
    LayerLines(page, "check.system")
        .add(Tone::faint, {printable(system.name), system.os == Os::wsl2 && system.name != "WSL2" ? "WSL2" : "",
                           printable(system.architecture), named_version("glibc ", system.glibc),
                           system.container == true ? page.say("check.container") : ""});
}

// Its mark while no finding concerns it, and the key of the words that go with that.
std::pair<Tone, const char*> gpu_standing(const Gpu& gpu, bool hidden) {
    if (gpu.test_kernel.end == KernelRun::End::passed) return {Tone::good, "check.kernel-ran"};
    if (hidden) return {Tone::faint, "check.hidden"};
    if (gpu.source == "--gpu") return {Tone::faint, "check.as-given"};
    return {Tone::unknown, "check.kernel-not-run"};
}

void write_gpu_layer(Page& page, const Snapshot& snapshot, const Diagnosis& diagnosis) {
    LayerLines lines(page, "check.gpu");
    for (const auto& gpu : snapshot.host.gpus) {
        const bool passed = gpu.test_kernel.end == KernelRun::End::passed;
        const bool hidden = gpu.visible == false && gpu.managed != false &&
                            snapshot.software.variables.contains("CUDA_VISIBLE_DEVICES");
        const auto concerns = [&](const Finding& finding) {
            return !passed &&
                   (finding.subject == check::gpu_subject(gpu) || (hidden && finding.id == FindingId::devices_hidden));
        };
        const auto [tone, state] = gpu_standing(gpu, hidden);
        lines.add(worst_tone(diagnosis, concerns, tone),
                  {printable(gpu.name),
                   gpu.capability ? page.say("check.capability", {{"capability", gpu.capability->text()}}) : "",
                   gpu.memory_bytes ? size_text(*gpu.memory_bytes) : "", gpu.mig_enabled == true ? "MIG" : "",
                   page.say(state)});
    }
    if (lines.empty()) lines.add(Tone::unknown, {page.say(snapshot.complete ? "check.none-found" : "check.not-known")});
}

void write_driver_layer(Page& page, const Snapshot& snapshot, const Diagnosis& diagnosis) {
    const Driver& driver = snapshot.host.driver;
    const bool works = driver.state == Driver::State::working;
    const Tone tone = worst_tone(
        diagnosis, [](const Finding& finding) { return finding.layer == Layer::driver; },
        works ? Tone::good : Tone::faint);
    std::vector<std::string> parts{named_version("", driver.version)};
    if (!driver.version && !works)
        parts = {page.say(driver.state == Driver::State::absent ? "check.none-found" : "check.not-known")};
    if (driver.cuda && (driver.version || works)) {
        const std::string limit =
            driver.cuda->major() >= 11 ? std::to_string(driver.cuda->major()) + ".x" : driver.cuda->text();
        parts.push_back(page.say("check.runs-cuda", {{"limit", limit}}));
    }
    if (driver.module.open_source)
        parts.push_back(page.say(*driver.module.open_source ? "check.open-module" : "check.proprietary-module"));
    if (driver.library.kind == DriverLibrary::Kind::compat) parts.push_back(page.say("check.compat"));
    if (driver.assumed) parts.push_back(page.say("check.assumed-driver"));
    LayerLines(page, "check.driver").add(tone, parts);
}

std::string origin_text(const Page& page, Origin origin) {
    if (origin == Origin::system) return page.say("check.system-package");
    return std::array{"", "", "", "conda", "pip", "cudafit"}.at(static_cast<std::size_t>(origin));
}

std::string selection_text(const Page& page, const Toolkit& toolkit) {
    std::vector<std::string> selectors = toolkit.selected_by;
    std::ranges::replace(selectors, std::string("symlink"), std::string("/usr/local/cuda"));
    return selectors.empty() ? "" : page.say("check.selected-by", {{"selectors", selectors}});
}

std::string compiler_text(const Page& page, const Snapshot& snapshot, const Toolkit& toolkit) {
    if (toolkit.nvcc.empty()) return page.say("check.libraries-only");
    const Compiler* compiler = snapshot.compiler_for(toolkit);
    const auto answer = compiler == nullptr ? compat::Answer::unknown : compat::toolkit_accepts(toolkit, *compiler);
    const auto accepted =
        answer == compat::Answer::unknown ? std::nullopt : std::optional(answer == compat::Answer::yes);
    if (!accepted) return {};
    return page.say(*accepted ? "check.compiler-accepted" : "check.compiler-refused",
                    {{"compiler", check::compiler_label(*compiler)}});
}

void write_toolkit_layer(Page& page, const Snapshot& snapshot, const Diagnosis& diagnosis) {
    LayerLines lines(page, "check.toolkit");
    const auto concerns = [](const Finding& finding) {
        return finding.layer == Layer::toolkit && finding.subject != "cudnn";
    };
    for (const auto& toolkit : snapshot.software.toolkits) {
        const bool selected = &toolkit == snapshot.selected_toolkit();
        // The paths of pip's are long, and the environment is shown below.
        const bool with_path = toolkit.origin != Origin::pip || snapshot.software.environments.size() > 1;
        lines.add(
            selected ? worst_tone(diagnosis, concerns, toolkit.version ? Tone::good : Tone::unknown) : Tone::faint,
            {named_version("", toolkit.version), with_path ? short_path(toolkit.root, snapshot.host.system) : "",
             origin_text(page, toolkit.origin), selection_text(page, toolkit), compiler_text(page, snapshot, toolkit)});
    }
    if (lines.empty() && snapshot.complete)
        lines.add(worst_tone(diagnosis, concerns, Tone::faint), {page.say("check.no-toolkit")});
}

void write_cudnn_layer(Page& page, const Snapshot& snapshot, const Diagnosis& diagnosis) {
    LayerLines lines(page, "check.cudnn");
    for (const auto& cudnn : snapshot.software.cudnns) {
        const std::string& file = cudnn.library.empty() ? cudnn.header : cudnn.library;
        const auto concerns = [&](const Finding& finding) {
            return std::ranges::find(finding.evidence, file, &Evidence::source) != finding.evidence.end();
        };
        const bool with_path = cudnn.origin != Origin::pip || snapshot.software.environments.size() > 1;
        lines.add(
            worst_tone(diagnosis, concerns, Tone::faint),
            {named_version("", cudnn.version()),
             cudnn.cuda_major ? page.say("check.for-cuda", {{"major", *cudnn.cuda_major}}) : "",
             with_path ? short_path(parent_path(file), snapshot.host.system) : "", origin_text(page, cudnn.origin)});
    }
}

void write_verdict(Page& page, const Diagnosis& diagnosis) {
    const auto errors = std::ranges::count(diagnosis.findings, Severity::error, &Finding::severity);
    const bool warned = std::ranges::count(diagnosis.findings, Severity::warning, &Finding::severity) > 0;
    page.gap();
    if (errors > 0) {
        page.paragraph(page.say(errors == 1 ? "check.one-error" : "check.errors", {{"count", errors}}),
                       page.mark(Tone::bad) + " ");
    } else if (diagnosis.undecided) {
        page.paragraph(page.say("check.undecided"), page.mark(Tone::unknown) + " ");
    } else {
        page.paragraph(page.say(warned ? "check.only-warnings" : "check.all-fits"),
                       page.mark(warned ? Tone::warning : Tone::good) + " ");
    }
}

}  // namespace

void write_stack(Page& page, const Snapshot& snapshot, const Diagnosis& diagnosis) {
    write_system_layer(page, snapshot.host.system);
    write_gpu_layer(page, snapshot, diagnosis);
    write_driver_layer(page, snapshot, diagnosis);
    write_toolkit_layer(page, snapshot, diagnosis);
    write_cudnn_layer(page, snapshot, diagnosis);
    LayerLines lines(page, "check.python");
    for (const auto& environment : snapshot.software.environments)
        write_environment(page, lines.lead(), environment, snapshot, diagnosis);
    if (lines.empty() && snapshot.complete) lines.add(Tone::faint, {page.say("check.none-found")});
}

void write_check(Page& page, const Snapshot& snapshot, const Diagnosis& diagnosis) {
    write_stack(page, snapshot, diagnosis);
    std::vector<Finding> findings = diagnosis.findings;
    for (auto& finding : findings) {
        if (snapshot.software.environments.size() < 2 || finding.environment.empty()) continue;
        finding.message = {
            "check.in-environment",
            {{"environment", short_path(finding.environment, snapshot.host.system)}, {"finding", finding.message}}};
    }
    write_findings(page, findings);
    write_verdict(page, diagnosis);
}

}  // namespace cudafit::report
