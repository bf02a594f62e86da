#include "core/check/runtime/runtime.hpp"

#include "core/base/strings.hpp"
#include "core/compat/machine.hpp"
#include "core/compat/runtime.hpp"

namespace cudafit::check {
namespace {

// One note, on the oldest GPU in use. A package that cannot run at all has its own finding.
void check_gpu_features(const Snapshot& snapshot, const PythonEnvironment& environment, Findings& findings) {
    const auto gpus = compat::machine_of(snapshot.host).gpus;
    if (gpus.empty()) return;
    const Gpu& oldest = *std::ranges::min_element(gpus, {}, &Gpu::capability);
    std::vector<Message> lacking;
    std::vector<std::string> packages;
    for (const catalog::GpuFeature& feature : catalog::gpu_features()) {
        const Package* package = feature.wanted_by.find_in(environment);
        const compat::Verdict verdict = compat::judge_feature(feature, oldest);
        const auto is_refused = [&](const Finding& finding) {
            return finding.id == FindingId::gpu_too_old_for_build && finding.subject == package->name;
        };
        if (package == nullptr || !verdict.degraded() || std::ranges::any_of(findings, is_refused)) continue;
        add_once(lacking, verdict.reason);
        add_once(packages, package->name);
    }
    if (lacking.empty()) return;
    const Message message{"running.gpu-lacks",
                          {{"gpu", compat::gpu_label(oldest)}, {"features", lacking}, {"packages", packages}}};
    findings.push_back(Topic{Layer::gpu, gpu_subject(oldest)}.note(FindingId::gpu_lacks_feature, message));
}

}  // namespace

void check_runtime(const Snapshot& snapshot, Findings& findings) {
    for (const PythonEnvironment& environment : snapshot.software.environments) {
        check_settings(snapshot, environment, findings);
        check_triton(snapshot, environment, findings);
        if (snapshot.complete) check_compiling(snapshot, environment, findings);
    }
    check_limits(snapshot, findings);
    if (const PythonEnvironment* main = snapshot.main_environment()) check_gpu_features(snapshot, *main, findings);
}

}  // namespace cudafit::check
