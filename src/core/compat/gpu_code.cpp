#include "core/compat/gpu_code.hpp"

#include "core/base/strings.hpp"
#include "core/catalog/gpus.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/compat/driver.hpp"

namespace cudafit::compat {
namespace {

// "5.0 6.0 7.0".
std::string machine_code_text(const GpuCode& code) {
    std::vector<std::string> texts;
    for (const Target& target : built_for(code)) {
        if (target.kind == CodeKind::cubin) add_once(texts, target.capability.text());
    }
    return texts.empty() ? "PTX" : join(texts, " ");
}

Verdict judge_by_cuda_alone(const Needs& needs, const Gpu& gpu) {
    const catalog::Architecture* architecture = catalog::architecture_of(*gpu.capability);
    const auto last = architecture == nullptr ? std::nullopt : architecture->last_toolkit;
    if (!needs.cuda || !last || needs.cuda->major() <= last->major()) return {Answer::unknown};
    return {Answer::no,
            FindingId::gpu_too_old_for_build,
            {"compat.toolkit-after-gpu", {{"cuda", *needs.cuda}, {"gpu", gpu_label(gpu)}, {"limit", *last}}},
            last};
}

}  // namespace

bool serves(const Target& target, Capability gpu) {
    if (gpu == target.capability || target.suffix == 'a') return gpu == target.capability;
    if (target.kind == CodeKind::ptx && target.suffix == 0) return gpu > target.capability;
    // CUDA C++ Programming Guide, "Binary Compatibility": a Tegra part's code serves no other GPU. The reverse is not
    // promised either, but JetPack 7.2 runs the server wheels on Orin, so it is no fault.
    return gpu.major == target.capability.major && gpu > target.capability && !catalog::is_tegra(target.capability);
}

bool serves(const std::vector<Target>& targets, Capability gpu, std::optional<CodeKind> kind) {
    return std::ranges::any_of(targets, [&](const Target& target) {
        return target.kind == kind.value_or(target.kind) && serves(target, gpu);
    });
}

std::optional<Capability> nearest_target(const std::vector<Capability>& offered, Capability gpu) {
    std::optional<Capability> nearest;
    for (const Capability target : offered) {
        const bool promised = target == gpu || !catalog::is_tegra(gpu);
        if (promised && serves(Target{CodeKind::cubin, target}, gpu) && target > nearest) nearest = target;
    }
    return nearest;
}

FindingId Fit::id() const {
    if (kind == Kind::compiled_at_load) return FindingId::compiled_at_load;
    if (kind == Kind::ptx_too_new) return FindingId::ptx_too_new_for_driver;
    return gpu_is_older ? FindingId::gpu_too_old_for_build : FindingId::gpu_too_new_for_build;
}

GpuCode declared_code(const std::vector<Target>& targets, const std::optional<Version>& cuda) {
    if (targets.empty()) return {};
    return {.groups = {{targets, cuda ? catalog::ptx_isa_of(*cuda) : std::nullopt}}};
}

Verdict judge_code(const Needs& needs, const Gpu& gpu, const Machine& machine) {
    const Fit fit = fit_of(needs.code, *gpu.capability, machine.ptx, needs.libraries);
    if (fit.kind == Fit::Kind::no_kernels) return judge_by_cuda_alone(needs, gpu);
    if (fit.kind == Fit::Kind::native) return {};

    Verdict verdict{fit.refused ? Answer::no : Answer::degraded, fit.id()};
    const Argument subject{"subject", needs.subject};
    if (fit.kind == Fit::Kind::compiled_at_load) {
        verdict.reason = {"compat.compiled-at-load", {subject}};
    } else if (fit.kind == Fit::Kind::ptx_too_new) {
        verdict.limit = driver_for_ptx(*fit.ptx_isa, machine.system.os);
        verdict.reason = {
            "compat.needs-driver",
            {subject, {"needed", verdict.limit.value_or(Version{})}, {"driver", machine.driver.value_or(Version{})}}};
    } else {
        verdict.reason = {"compat.no-code",
                          {subject, {"targets", machine_code_text(needs.code)}, {"gpu", gpu_label(gpu)}}};
    }
    return verdict;
}

}  // namespace cudafit::compat
