#include <fmt/format.h>

#include "core/base/strings.hpp"
#include "core/compat/gpu_code.hpp"
#include "core/solve/recipes/arch_lists.hpp"
#include "core/solve/review/source_rules.hpp"
#include "core/solve/search/toolkit_choice.hpp"

namespace cudafit::solve {
namespace {

using projects::ArchSetting;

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
std::optional<Version> compiling_toolkit(const projects::BuildFile& file, const Snapshot& snapshot) {
    for (const auto& setting : file.settings.toolkits) {
        if (setting.cuda && setting.place.reach != projects::Statement::Reach::conditional) return setting.cuda;
    }
    const Toolkit* selected = snapshot.selected_toolkit();
    if (file.dialect == projects::Dialect::docker || selected == nullptr || !selected->version) return std::nullopt;
    return selected->version->first(2);
}

bool has_target(const ArchSetting& setting, const auto& wanted) { return std::ranges::any_of(setting.targets, wanted); }

class ArchitectureJudge {
public:
    ArchitectureJudge(const projects::BuildFile& file, const Snapshot& snapshot)
        : file_(file), machine_(machine_of(snapshot)), toolkit_(compiling_toolkit(file, snapshot)) {
        for (const auto& setting : file.settings.architectures) {
            if (setting.place.reach != projects::Statement::Reach::conditional) binding_.push_back(&setting);
        }
    }

    std::optional<Finding> finding() const {
        if (binding_.empty()) return std::nullopt;
        auto found = file_.settings.revises_architectures ? std::nullopt : refused_targets();
        const Verdict gap = file_.settings.computes_architectures ? Verdict{} : unserved_gpu();
        if (found && gap.refused()) found->evidence.push_back(Evidence::note(gap.reason));
        if (!found && gap.refused()) found = blame(binding_, gap.id, gap.reason);
        if (found) found->fixes.push_back(replacement());
        return found;
    }

private:
    // With no toolkit settled, only what every toolkit for these GPUs refuses.
    std::optional<Finding> refused_targets() const {
        if (!toolkit_ && machine_.gpus.empty()) return std::nullopt;
        const auto candidates = toolkit_ ? std::vector{*toolkit_} : suitable_toolkits(Machine{.gpus = machine_.gpus});
        const auto is_refused = [&](const Target& target) {
            const auto refuses = [&](const Version& cuda) {
                return compat::nvcc_takes(cuda, target.capability) == compat::Answer::no;
            };
            return !candidates.empty() && std::ranges::all_of(candidates, refuses);
        };
        std::vector<std::string> names;
        std::vector<const ArchSetting*> blamed;
        for (const auto* setting : binding_) {
            for (const Target& target : setting->targets) {
                if (is_refused(target)) add_once(names, "sm_" + target.arch());
            }
            if (has_target(*setting, is_refused)) blamed.push_back(setting);
        }
        if (blamed.empty()) return std::nullopt;
        const Message problem = toolkit_ ? Message{"sources.toolkit-refuses", {{"cuda", *toolkit_}, {"targets", names}}}
                                         : Message{"sources.all-toolkits-refuse", {{"targets", names}}};
        return blame(blamed, FindingId::arch_not_in_toolkit, problem);
    }

    // Branches count in the file's favour: any of them may be the one taken.
    Verdict unserved_gpu() const {
        std::vector<Target> targets;
        for (const auto& setting : file_.settings.architectures)
            targets.insert(targets.end(), setting.targets.begin(), setting.targets.end());
        for (const auto& gpu : machine_.gpus) {
            const Verdict verdict = judge_code({.code = compat::declared_code(targets, toolkit_)}, gpu, machine_);
            if (!verdict.refused()) continue;
            const Argument label{"gpu", compat::gpu_label(gpu)};
            if (verdict.id != FindingId::ptx_too_new_for_driver)
                return Verdict::refusal(verdict.id, {"sources.no-code", {label}});
            return Verdict::refusal(
                verdict.id, {"sources.ptx-too-new", {label, {"cuda", *toolkit_}, {"driver", *machine_.driver}}});
        }
        return {};
    }

    Finding blame(const std::vector<const ArchSetting*>& settings, FindingId id, Message problem) const {
        constexpr std::size_t most_shown = 8;
        Finding found = finding_at(file_, settings.front()->place, std::move(id), std::move(problem));
        for (const auto* setting : settings) {
            const Evidence evidence = evidence_at(file_, setting->place);
            const bool repeated =
                evidence.source == found.evidence.back().source && evidence.text == found.evidence.back().text;
            if (!repeated && found.evidence.size() < most_shown) found.evidence.push_back(evidence);
        }
        return found;
    }

    Fix replacement() const {
        if (machine_.gpus.empty()) return {.summary = Message{"sources.drop-targets"}};
        const std::string text =
            written_as(binding_.front()->syntax, toolkit_ ? targets_for(*toolkit_, machine_) : machine_.capabilities());
        if (const Verdict verdict = toolkit_ ? judge_toolkit(*toolkit_, Machine{.gpus = machine_.gpus}) : Verdict{};
            verdict.refused())
            return {.summary = {"sources.replace-and-switch", {{"text", text}, {"reason", verdict.reason}}}};
        return {.summary = {"sources.replace-list", {{"text", text}}}};
    }

    const projects::BuildFile& file_;
    Machine machine_;
    std::optional<Version> toolkit_;
    std::vector<const ArchSetting*> binding_;
};

}  // namespace

void judge_architectures(const projects::BuildFile& file, const Snapshot& snapshot, std::vector<Finding>& findings) {
    if (auto finding = ArchitectureJudge(file, snapshot).finding()) findings.push_back(std::move(*finding));
}

}  // namespace cudafit::solve
