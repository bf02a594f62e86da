#include "core/solve/search/jetson.hpp"

#include "core/catalog/table.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/solve/search/reasons.hpp"

namespace cudafit::solve {

bool needs_jetson_wheels(const Machine& machine) {
    constexpr int thor = 11;
    const Gpu* gpu = jetson_of(machine);
    return gpu != nullptr && gpu->capability->major < thor;
}

Machine as_jetson(Machine machine, const Driver& driver) {
    const auto jetpack = jetpack_of(machine);
    if (!jetpack) return machine;
    const Version cuda = driver.assumed ? jetpack->cuda : std::max(jetpack->cuda, driver.cuda.value_or(Version{}));
    machine.system.architecture = "aarch64";
    machine.set_driver(catalog::required_driver(cuda, Os::linux));
    return machine;
}

Fix jetpack_stage(const compat::JetPack& jetpack) {
    return {.summary = {"steps.jetpack", {{"jetpack", jetpack.version}, {"cuda", jetpack.cuda}}},
            .actions = {Manual::run({"sudo", "apt", "install", "nvidia-jetpack"})}};
}

Finding jetson_advice(const Machine& machine) {
    const Gpu& gpu = *jetson_of(machine);
    Finding advice = plan_note(FindingId::gpu_unknown, gpu.name, {"plan.jetson", {{"gpu", compat::gpu_label(gpu)}}},
                               Severity::warning);
    const auto jetpack = jetpack_of(machine);
    if (!jetpack) return advice;
    const catalog::Row& row = *catalog::table("nvidia/jetsons").find("capability", gpu.capability->text());
    Fix fix = jetpack_stage(*jetpack);
    fix.actions.push_back(Manual::say(Message{"steps.jetson-torch"}));
    fix.actions.push_back(Manual::say(Message{"steps.jetson-tensorflow"}));
    if (!row["index"].empty()) {
        fix.actions.push_back(
            Manual::say({"steps.jetson-index", {{"jetpack", jetpack->version}, {"address", row.text("index")}}}));
    }
    if (const auto unified = row.version("server_wheels_from")) {
        fix.actions.push_back(
            Manual::say({"steps.jetson-server-wheels", {{"jetpack", *unified}, {"cuda", row["server_wheels_cuda"]}}}));
    }
    advice.fixes.push_back(std::move(fix));
    return advice;
}

}  // namespace cudafit::solve
