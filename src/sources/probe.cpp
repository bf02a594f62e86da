#include "sources/probe.hpp"

#include <future>

#include "core/base/lists.hpp"
#include "gpu/inventory.hpp"
#include "sources/machine/platform.hpp"
#include "sources/machine/runtime_tools.hpp"
#include "sources/python/management.hpp"
#include "sources/python/python.hpp"
#include "sources/toolkits/toolkits.hpp"
#include "system/files.hpp"

namespace cudafit::sources {
namespace {

Result<std::vector<PythonEnvironment>> chosen_environments(const Machine& machine, const Scope& scope) {
    std::vector<PythonEnvironment> environments;
    if (!scope.environment.empty()) {
        auto named = named_environment(scope.environment, machine);
        if (!named) return fail(named.error());
        environments.push_back(std::move(*named));
    } else if (auto active = active_environment(machine)) {
        environments.push_back(std::move(*active));
    }
    if (!environments.empty()) environments.front().active = true;
    const std::string first = environments.empty() ? "" : real_path(environments.front().prefix);
    if (!scope.all_environments) return environments;
    for (auto& environment : all_environments(machine)) {
        if (real_path(environment.prefix) != first) environments.push_back(std::move(environment));
    }
    return environments;
}

}  // namespace

Result<Snapshot> take_snapshot(const Machine& machine, const Scope& scope) {
    Snapshot snapshot{.complete = true};
    if (scope.python != Scope::Python::none) {
        auto environments = chosen_environments(machine, scope);
        if (!environments) return fail(environments.error());
        snapshot.software.environments = std::move(*environments);
    }
    // Starting the driver takes longer than all the rest, so the files are read meanwhile. Under a low
    // `ulimit` there may be no thread for it.
    std::future<gpu::Inventory> survey;
    if (scope.hardware != Scope::Hardware::none) {
        const bool tested = scope.hardware == Scope::Hardware::tested;
        survey = std::async(std::launch::async | std::launch::deferred, gpu::take_inventory,
                            tested ? gpu::Inquiry::test_kernel : gpu::Inquiry::identity);
    }
    snapshot.host.system = probe_system(machine);
    snapshot.software.variables = recorded_variables(machine);
    for (auto& environment : snapshot.software.environments) {
        read_packages(environment);
        read_management(environment, machine);
        if (scope.python == Scope::Python::packages_and_binaries)
            examine_installation(environment, machine, snapshot.host.system);
    }
    if (scope.tools) {
        snapshot.software.toolkits = find_toolkits(machine, snapshot.software.environments);
        snapshot.software.cudnns = find_cudnns(snapshot, machine);
        snapshot.software.compilers = probe_compilers(machine);
        for (auto& environment : snapshot.software.environments)
            environment.runtime_tools = probe_runtime_tools(environment, snapshot, machine);
    }
    if (survey.valid()) {
        const gpu::Inventory inventory = survey.get();
        snapshot.host.driver = inventory.driver;
        snapshot.host.gpus = mapped(inventory.cards, &gpu::Card::gpu);
    }
    if (scope.tools || scope.hardware != Scope::Hardware::none) add_platform_facts(snapshot, machine);
    return snapshot;
}

}  // namespace cudafit::sources
