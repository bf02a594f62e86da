#include "core/catalog/gpus.hpp"

#include <algorithm>

#include "core/check/checks.hpp"
#include "core/check/runtime/runtime.hpp"
#include "core/compat/driver.hpp"
#include "core/model/driver_errors.hpp"

namespace cudafit::check {
namespace {

Draft gpu_fault(const Gpu& gpu, FindingId id, const char* key, std::vector<Argument> arguments = {}) {
    arguments.emplace_back("gpu", gpu_subject(gpu));
    return Topic{Layer::gpu, gpu_subject(gpu)}.error(id, {key, std::move(arguments)});
}

std::optional<Finding> unsuitable_branch(const Gpu& gpu, const catalog::Architecture& architecture, const Host& host) {
    // The driver that was installed counts here even when it does not load: the GPU may be the reason.
    const compat::Verdict verdict = compat::judge_branch(gpu, {.system = host.system, .driver = host.driver.version});
    if (!verdict.refused()) return std::nullopt;
    const bool too_new = verdict.id == FindingId::driver_too_new_for_gpu;
    const bool gpus_limit = verdict.limit->major() == (too_new ? architecture.last_driver : architecture.first_driver);
    Draft finding = gpu_fault(gpu, verdict.id, too_new ? "gpus.driver-too-new" : "gpus.driver-too-old");
    finding.layer = Layer::driver;
    const Message branch{
        too_new ? "gpus.branch-at-most" : "gpus.branch-at-least",
        {{"branch", *verdict.limit},
         {"architecture", gpus_limit ? Message::verbatim(architecture.name) : compat::system_label(host.system)}}};
    return finding.found({"gpus.driver", {{"version", *host.driver.version}}}, host.driver.source).needs(branch);
}

std::optional<Finding> unsuitable_module(const Gpu& gpu, const catalog::Architecture& architecture,
                                         const KernelModule& module) {
    if (compat::module_suits(module, architecture.capability)) return std::nullopt;
    const bool needs_open = module.open_source == false;
    Draft finding =
        gpu_fault(gpu, FindingId::kernel_module_unsuitable, needs_open ? "gpus.needs-open" : "gpus.needs-proprietary",
                  {{"architecture", architecture.name}});
    finding.layer = Layer::driver;
    return finding.advise(needs_open ? "gpus.install-open" : "gpus.install-proprietary");
}

// Why the driver does not list a GPU, or would not.
std::optional<Finding> reason_left_out(const Gpu& gpu, const Snapshot& snapshot) {
    if (gpu.managed == true || gpu.visible == true) return std::nullopt;
    if (gpu.bound_to == "vfio-pci" || gpu.bound_to == "pci-stub") {
        return gpu_fault(gpu, FindingId::gpu_passed_through, "gpus.passed-through", {{"holder", gpu.bound_to}})
            .advise("gpus.take-back");
    }
    if (const auto* architecture = gpu.capability ? catalog::architecture_of(*gpu.capability) : nullptr) {
        if (auto finding = unsuitable_branch(gpu, *architecture, snapshot.host)) return finding;
        if (auto finding = unsuitable_module(gpu, *architecture, snapshot.host.driver.module)) return finding;
    }
    if (gpu.managed != false) return std::nullopt;
    return gpu_fault(gpu, FindingId::gpu_not_initialised, "gpus.not-initialised").advise("gpus.see-system-log");
}

Draft kernel_fault(const Gpu& gpu, const KernelRun& run) {
    const char* restart = "driver.restart-or-reinstall";
    if (run.end == KernelRun::End::wrong_result)
        return gpu_fault(gpu, FindingId::gpu_wrong_result, "gpus.wrong-result").advise("gpus.suspect-hardware");
    if (run.end == KernelRun::End::hung)
        return gpu_fault(gpu, FindingId::driver_hung, "gpus.kernel-hung", {{"call", run.call}}).advise(restart);
    if (run.end == KernelRun::End::crashed)
        return gpu_fault(gpu, FindingId::driver_crashed, "gpus.kernel-crashed", {{"call", run.call}}).advise(restart);
    if (run.error == driver_error::jit_compiler_not_found)
        return gpu_fault(gpu, FindingId::library_missing, "gpus.no-jit-compiler").advise("driver.reinstall-one");
    const bool full = run.error == driver_error::out_of_memory;
    if (!full && run.error != driver_error::device_unavailable)
        return gpu_fault(gpu, FindingId::gpu_test_failed, "gpus.kernel-failed").advise(restart);
    Draft finding =
        gpu_fault(gpu, full ? FindingId::out_of_memory : FindingId::gpu_busy, full ? "gpus.full" : "gpus.exclusive");
    finding.severity = Severity::warning;
    return finding.advise("gpus.see-processes");
}

}  // namespace

std::string gpu_subject(const Gpu& gpu) {
    if (!gpu.name.empty()) return gpu.name;
    return gpu.capability ? "GPU (sm_" + std::to_string(gpu.capability->number()) + ")" : "GPU";
}

void check_gpus(const Snapshot& snapshot, Findings& findings) {
    const bool another_works = find_by(snapshot.host.gpus, &Gpu::visible, true) != nullptr;
    for (const auto& gpu : snapshot.host.gpus) {
        if (auto finding = reason_left_out(gpu, snapshot)) {
            if (another_works)
                finding->severity = finding->id == FindingId::gpu_passed_through ? Severity::note : Severity::warning;
            findings.push_back(std::move(*finding));
        }
        const KernelRun& run = gpu.test_kernel;
        if (run.end == KernelRun::End::unknown || run.end == KernelRun::End::passed) continue;
        if (run.end != KernelRun::End::wrong_result && address_space_fault(snapshot)) continue;
        Draft failure = kernel_fault(gpu, run);
        if (run.error) failure.found({"driver.error", {{"call", run.call}, {"error", *run.error}}});
        findings.push_back(std::move(failure));
    }
}

}  // namespace cudafit::check
