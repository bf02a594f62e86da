#include "core/catalog/gpus.hpp"

#include <algorithm>

#include "core/check/checks.hpp"
#include "core/compat/driver.hpp"
#include "core/model/driver_errors.hpp"

namespace cudafit::check {
namespace {

Finding gpu_fault(const Gpu& gpu, FindingId id, const char* key, std::vector<Argument> arguments = {}) {
    arguments.emplace_back("gpu", gpu_subject(gpu));
    return {.id = id, .layer = Layer::gpu, .subject = gpu_subject(gpu), .message = {key, std::move(arguments)}};
}

std::optional<Finding> unsuitable_branch(const Gpu& gpu, const catalog::Architecture& architecture, const Host& host) {
    // The driver that was installed counts here even when it does not load: the GPU may be the reason.
    const compat::Verdict verdict = compat::judge_branch(gpu, {.system = host.system, .driver = host.driver.version});
    if (!verdict.refused()) return std::nullopt;
    const bool too_new = verdict.id == FindingId::driver_too_new_for_gpu;
    const bool gpus_limit = verdict.limit->major() == (too_new ? architecture.last_driver : architecture.first_driver);
    Finding finding = gpu_fault(gpu, verdict.id, too_new ? "gpus.driver-too-new" : "gpus.driver-too-old");
    finding.layer = Layer::driver;
    const Message branch{
        too_new ? "gpus.branch-at-most" : "gpus.branch-at-least",
        {{"branch", *verdict.limit},
         {"architecture", gpus_limit ? Message::verbatim(architecture.name) : compat::system_label(host.system)}}};
    finding.evidence = {Evidence::found({"gpus.driver", {{"version", *host.driver.version}}}, host.driver.source),
                        Evidence::needs(branch)};
    return finding;
}

std::optional<Finding> unsuitable_module(const Gpu& gpu, const catalog::Architecture& architecture,
                                         const KernelModule& module) {
    if (compat::module_suits(module, architecture.capability)) return std::nullopt;
    const bool needs_open = module.open_source == false;
    Finding finding =
        gpu_fault(gpu, FindingId::kernel_module_unsuitable, needs_open ? "gpus.needs-open" : "gpus.needs-proprietary",
                  {{"architecture", architecture.name}});
    finding.layer = Layer::driver;
    finding.fixes = {{.summary = Message{needs_open ? "gpus.install-open" : "gpus.install-proprietary"}}};
    return finding;
}

// Why the driver does not list a GPU, or would not.
std::optional<Finding> reason_left_out(const Gpu& gpu, const Snapshot& snapshot) {
    if (gpu.managed == true || gpu.visible == true) return std::nullopt;
    if (gpu.bound_to == "vfio-pci" || gpu.bound_to == "pci-stub") {
        Finding finding =
            gpu_fault(gpu, FindingId::gpu_passed_through, "gpus.passed-through", {{"holder", gpu.bound_to}});
        finding.fixes = {{.summary = Message{"gpus.take-back"}}};
        return finding;
    }
    if (const auto* architecture = gpu.capability ? catalog::architecture_of(*gpu.capability) : nullptr) {
        if (auto finding = unsuitable_branch(gpu, *architecture, snapshot.host)) return finding;
        if (auto finding = unsuitable_module(gpu, *architecture, snapshot.host.driver.module)) return finding;
    }
    if (gpu.managed != false) return std::nullopt;
    Finding finding = gpu_fault(gpu, FindingId::gpu_not_initialised, "gpus.not-initialised");
    finding.fixes = {{.summary = Message{"gpus.see-system-log"}}};
    return finding;
}

std::optional<Finding> failed_test_kernel(const Gpu& gpu) {
    using End = KernelRun::End;
    const KernelRun& run = gpu.test_kernel;
    if (run.end == End::unknown || run.end == End::passed) return std::nullopt;
    Finding finding = gpu_fault(gpu, FindingId::gpu_test_failed, "gpus.kernel-failed");
    const char* advice = "driver.restart-or-reinstall";
    if (run.end == End::wrong_result) {
        finding = gpu_fault(gpu, FindingId::gpu_wrong_result, "gpus.wrong-result");
        advice = "gpus.suspect-hardware";
    } else if (run.end == End::hung) {
        finding = gpu_fault(gpu, FindingId::driver_hung, "gpus.kernel-hung", {{"call", run.call}});
    } else if (run.end == End::crashed) {
        finding = gpu_fault(gpu, FindingId::driver_crashed, "gpus.kernel-crashed", {{"call", run.call}});
    } else if (const int error = run.error.value_or(0);
               error == driver_error::out_of_memory || error == driver_error::device_unavailable) {
        finding = run.error == driver_error::out_of_memory ? gpu_fault(gpu, FindingId::out_of_memory, "gpus.full")
                                                           : gpu_fault(gpu, FindingId::gpu_busy, "gpus.exclusive");
        finding.severity = Severity::warning;
        advice = "gpus.see-processes";
    } else if (run.error == driver_error::jit_compiler_not_found) {
        finding = gpu_fault(gpu, FindingId::library_missing, "gpus.no-jit-compiler");
        advice = "driver.reinstall-one";
    }
    if (run.error)
        finding.evidence.push_back(Evidence::found({"driver.error", {{"call", run.call}, {"error", *run.error}}}));
    finding.fixes = {{.summary = Message{advice}}};
    return finding;
}

}  // namespace

std::string gpu_subject(const Gpu& gpu) {
    if (!gpu.name.empty()) return gpu.name;
    return gpu.capability ? "GPU (sm_" + std::to_string(gpu.capability->number()) + ")" : "GPU";
}

void check_gpus(const Snapshot& snapshot, std::vector<Finding>& findings) {
    const bool another_works =
        std::ranges::any_of(snapshot.host.gpus, [](const Gpu& gpu) { return gpu.visible == true; });
    for (const auto& gpu : snapshot.host.gpus) {
        if (auto finding = reason_left_out(gpu, snapshot)) {
            if (another_works)
                finding->severity = finding->id == FindingId::gpu_passed_through ? Severity::note : Severity::warning;
            findings.push_back(std::move(*finding));
        }
        if (auto finding = failed_test_kernel(gpu)) findings.push_back(std::move(*finding));
    }
}

}  // namespace cudafit::check
