#include "core/solve/solver.hpp"

#include <fmt/format.h>

#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/builds.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/compat/gpu_code.hpp"
#include "core/compat/needs.hpp"
#include "core/solve/recipes/arch_lists.hpp"
#include "core/solve/search/toolkit_choice.hpp"

namespace cudafit::solve {
namespace {

using namespace projects;

std::string location_of(const BuildFile& file, const Statement& place) {
    return file.path + ":" + std::to_string(place.line);
}

Evidence evidence_at(const BuildFile& file, const Statement& place) {
    return Evidence::found(Message::verbatim(place.text), location_of(file, place));
}

// An error only for what always takes effect in a file that the build will use.
Finding finding_at(const BuildFile& file, const Statement& place, FindingId id, Message problem) {
    const bool certain = place.reach == Statement::Reach::always && !file.peripheral;
    return {.id = id,
            .severity = certain ? Severity::error : Severity::warning,
            .layer = Layer::program,
            .subject = location_of(file, place),
            .message = {"sources.at", {{"place", location_of(file, place)}, {"problem", std::move(problem)}}},
            .evidence = {evidence_at(file, place)}};
}

// A file may name a toolkit that is already there, or in an image with a glibc of its own.
Verdict judge_named_cuda(const Version& cuda, const Machine& machine) {
    return catalog::cuda_version(cuda) == nullptr ? Verdict{}
                                                  : judge_toolkit(cuda, machine, compat::Presence::installed);
}

bool is_installed(const ToolkitSetting& setting, const Snapshot& snapshot) {
    return std::ranges::any_of(snapshot.software.toolkits, [&](const Toolkit& toolkit) {
        if (!setting.cuda) return is_among("symlink", toolkit.selected_by) || is_inside(toolkit.root, "/opt/cuda");
        // The folder may be a link to a toolkit kept elsewhere, though not to a Python environment's.
        const bool private_copy = toolkit.origin == Origin::conda || toolkit.origin == Origin::pip;
        return !private_copy && (!toolkit.version || toolkit.version->first(2) == *setting.cuda);
    });
}

Verdict judge_folder(const ToolkitSetting& setting, const Snapshot& snapshot) {
    using Kind = ToolkitSetting::Kind;
    const bool windows = snapshot.host.system.is_windows();
    if (setting.kind == (windows ? Kind::linux_folder : Kind::windows_folder)) return {};
    if (snapshot.complete && setting.kind != Kind::image && !is_installed(setting, snapshot)) {
        if (setting.kind == Kind::searched) return {};
        return Verdict::refusal(FindingId::toolkit_missing, Message{"sources.folder-missing"});
    }
    return setting.cuda ? judge_named_cuda(*setting.cuda, machine_of(snapshot)) : Verdict{};
}

Fix toolkit_replacement(const ToolkitSetting& setting, const Machine& machine) {
    for (const auto& toolkit : machine.toolkits) {
        if (setting.kind == ToolkitSetting::Kind::image || judge_named_cuda(*toolkit.version, machine).refused())
            continue;
        return {.summary = {"sources.use-folder", {{"cuda", toolkit.version->first(2)}, {"root", toolkit.root}}}};
    }
    const auto suitable = suitable_toolkits(machine);
    if (suitable.empty() || machine.gpus.empty()) return {.summary = Message{"sources.use-any-toolkit"}};
    return {.summary = {"sources.use-toolkit", {{"cuda", suitable.front()}}}};
}

void judge_toolkits(const BuildFile& file, const Snapshot& snapshot, std::vector<Finding>& findings) {
    std::optional<Finding> finding;
    std::optional<Version> blamed;
    for (const auto& setting : file.settings.toolkits) {
        if (setting.place.is_conditional()) continue;
        const Verdict verdict = judge_folder(setting, snapshot);
        if (!verdict.refused()) continue;
        if (!finding) {
            finding = finding_at(file, setting.place, verdict.id, verdict.reason);
            finding->fixes.push_back(toolkit_replacement(setting, machine_of(snapshot)));
            // An old toolkit's PTX may still run, slowly.
            if (verdict.id == FindingId::toolkit_too_old_for_gpu) finding->severity = Severity::warning;
            blamed = setting.cuda;
        } else if (setting.cuda == blamed) {
            finding->evidence.push_back(evidence_at(file, setting.place));
        }
    }
    if (finding) findings.push_back(std::move(*finding));
}

// `degraded` only where the build must be compiled at load time.
Verdict judge_pin(const PinSetting& pin, const Machine& machine) {
    const auto* build = catalog::find_build(pin.package, pin.version, catalog::platform_of(machine.system));
    if (build != nullptr && !build->targets.empty()) {
        const Verdict verdict = judge(compat::needs_of(*build), machine);
        return verdict.refused() || verdict.id == FindingId::compiled_at_load ? verdict : Verdict{};
    }
    Verdict verdict = pin.cuda ? judge_named_cuda(*pin.cuda, machine) : Verdict{};
    if (verdict.id == FindingId::toolkit_too_old_for_gpu) verdict.id = FindingId::gpu_too_new_for_build;
    if (verdict.id == FindingId::toolkit_too_new_for_gpu) verdict.id = FindingId::gpu_too_old_for_build;
    return verdict.refused() ? verdict : Verdict{};
}

void judge_pins(const BuildFile& file, const Machine& machine, std::vector<Finding>& findings) {
    const auto& pins = file.settings.pins;
    std::optional<Finding> finding;
    std::vector<std::string> plan_command{"cudafit", "plan"};
    for (const auto& pin : pins) {
        const Verdict verdict = pin.place.is_conditional() ? Verdict{} : judge_pin(pin, machine);
        // A file that offers the same thing for several CUDA versions leaves the choice to the user.
        const auto is_alternative = [&](const PinSetting& other) {
            return other.package == pin.package && other.cuda != pin.cuda &&
                   judge_pin(other, machine).answer == compat::Answer::yes;
        };
        if (verdict.answer == compat::Answer::yes || std::ranges::any_of(pins, is_alternative)) continue;
        if (!catalog::family_of(pin.package).empty()) add_once(plan_command, pin.package);
        if (finding) {
            finding->evidence.push_back(evidence_at(file, pin.place));
            continue;
        }
        finding = finding_at(file, pin.place, verdict.id, verdict.reason);
        if (verdict.degraded()) finding->severity = Severity::warning;
    }
    if (!finding) return;
    if (plan_command.size() == 2) plan_command.emplace_back("torch");
    finding->fixes.push_back({.summary = Message{"sources.plan-instead"}, .actions = {Manual::run(plan_command)}});
    findings.push_back(std::move(*finding));
}

std::string written_as(ArchSetting::Syntax syntax, const std::vector<Capability>& gpus) {
    if (syntax == ArchSetting::Syntax::numbers) return numbers_list(gpus);
    if (syntax == ArchSetting::Syntax::dotted) return dotted_list(gpus);
    if (syntax == ArchSetting::Syntax::arch && gpus.size() == 1) return "-arch=sm_" + numbers_list(gpus);
    if (syntax != ArchSetting::Syntax::msbuild) return join(gencode_options(gpus), " ");
    std::vector<std::string> pairs = split(numbers_list(gpus), ';');
    for (auto& pair : pairs) pair = fmt::format("compute_{0},sm_{0}", pair);
    return join(pairs, ";");
}

// The toolkit that will compile the file: the one it names, else the machine's. Nothing if that is open.
std::optional<Version> compiling_toolkit(const BuildFile& file, const Snapshot& snapshot) {
    for (const auto& setting : file.settings.toolkits) {
        if (setting.cuda && !setting.place.is_conditional()) return setting.cuda;
    }
    const Toolkit* selected = snapshot.selected_toolkit();
    if (file.dialect == Dialect::docker || selected == nullptr || !selected->version) return std::nullopt;
    return selected->version->first(2);
}

struct ArchitectureJudge {
    const BuildFile& file;
    Machine machine;
    std::optional<Version> toolkit;
    std::vector<ArchSetting> binding =
        filtered(file.settings.architectures, [](const ArchSetting& one) { return !one.place.is_conditional(); });

    std::optional<Finding> finding() const {
        if (binding.empty()) return std::nullopt;
        auto found = file.settings.revises_architectures ? std::nullopt : refused_targets();
        const Verdict gap = file.settings.computes_architectures ? Verdict{} : unserved_gpu();
        if (found && gap.refused()) found->evidence.push_back(Evidence::note(gap.reason));
        if (!found && gap.refused()) found = blame(binding, gap.id, gap.reason);
        if (found) found->fixes.push_back(replacement());
        return found;
    }

private:
    // With no toolkit settled, only what every toolkit for these GPUs refuses.
    std::optional<Finding> refused_targets() const {
        if (!toolkit && machine.gpus.empty()) return std::nullopt;
        const auto candidates = toolkit ? std::vector{*toolkit} : suitable_toolkits(Machine{.gpus = machine.gpus});
        const auto is_refused = [&](const Target& target) {
            const auto refuses = [&](const Version& cuda) {
                return compat::nvcc_takes(cuda, target.capability) == compat::Answer::no;
            };
            return !candidates.empty() && std::ranges::all_of(candidates, refuses);
        };
        std::vector<std::string> names;
        std::vector<ArchSetting> blamed;
        for (const auto& setting : binding) {
            for (const Target& target : setting.targets) {
                if (is_refused(target)) add_once(names, "sm_" + target.arch());
            }
            if (std::ranges::any_of(setting.targets, is_refused)) blamed.push_back(setting);
        }
        if (blamed.empty()) return std::nullopt;
        const Message problem = toolkit ? Message{"sources.toolkit-refuses", {{"cuda", *toolkit}, {"targets", names}}}
                                        : Message{"sources.all-toolkits-refuse", {{"targets", names}}};
        return blame(blamed, FindingId::arch_not_in_toolkit, problem);
    }

    // Branches count in the file's favour: any of them may be the one taken.
    Verdict unserved_gpu() const {
        std::vector<Target> targets;
        for (const auto& setting : file.settings.architectures) append(targets, setting.targets);
        for (const auto& gpu : machine.gpus) {
            const Verdict verdict = judge_code({.code = compat::declared_code(targets, toolkit)}, gpu, machine);
            if (!verdict.refused()) continue;
            const Argument label{"gpu", compat::gpu_label(gpu)};
            if (verdict.id != FindingId::ptx_too_new_for_driver)
                return Verdict::refusal(verdict.id, {"sources.no-code", {label}});
            return Verdict::refusal(verdict.id,
                                    {"sources.ptx-too-new", {label, {"cuda", *toolkit}, {"driver", *machine.driver}}});
        }
        return {};
    }

    Finding blame(const std::vector<ArchSetting>& settings, FindingId id, Message problem) const {
        constexpr std::size_t most_shown = 8;
        Finding found = finding_at(file, settings.front().place, id, std::move(problem));
        for (const auto& setting : settings) {
            const Evidence evidence = evidence_at(file, setting.place);
            const bool repeated =
                evidence.source == found.evidence.back().source && evidence.text == found.evidence.back().text;
            if (!repeated && found.evidence.size() < most_shown) found.evidence.push_back(evidence);
        }
        return found;
    }

    Fix replacement() const {
        if (machine.gpus.empty()) return {.summary = Message{"sources.drop-targets"}};
        const std::string text =
            written_as(binding.front().syntax, toolkit ? targets_for(*toolkit, machine) : machine.capabilities());
        const Verdict verdict = toolkit ? judge_toolkit(*toolkit, Machine{.gpus = machine.gpus}) : Verdict{};
        if (!verdict.refused()) return {.summary = {"sources.replace-list", {{"text", text}}}};
        return {.summary = {"sources.replace-and-switch", {{"text", text}, {"reason", verdict.reason}}}};
    }
};

}  // namespace

std::vector<Finding> judge_build_files(const std::vector<BuildFile>& files, const Snapshot& snapshot) {
    const Machine machine = machine_of(snapshot);
    std::vector<Finding> findings;
    for (const auto& file : files) {
        const bool for_windows = file.dialect == Dialect::batch || file.dialect == Dialect::msbuild;
        if (for_windows && !snapshot.host.system.is_windows()) continue;
        const ArchitectureJudge architectures{file, machine, compiling_toolkit(file, snapshot)};
        if (auto finding = architectures.finding()) findings.push_back(std::move(*finding));
        judge_toolkits(file, snapshot, findings);
        judge_pins(file, machine, findings);
    }
    sort_findings(findings);
    return findings;
}

}  // namespace cudafit::solve
