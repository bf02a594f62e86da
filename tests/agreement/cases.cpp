#include "agreement/cases.hpp"

#include <fmt/format.h>

#include <atomic>
#include <thread>

#include "core/base/strings.hpp"
#include "core/catalog/gpus.hpp"
#include "core/catalog/table.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/compat/toolkit.hpp"

namespace cudafit::agreement {
namespace {

using catalog::Build;
using catalog::Libraries;

std::vector<System> systems() {
    return {{.os = Os::linux, .architecture = "x86_64", .glibc = Version{2, 17}},
            {.os = Os::linux, .architecture = "x86_64", .glibc = Version{2, 39}},
            {.os = Os::linux, .architecture = "aarch64", .glibc = Version{2, 39}},
            {.os = Os::wsl2, .architecture = "x86_64", .glibc = Version{2, 39}},
            {.os = Os::windows, .version = Version{7}, .architecture = "x86_64"},
            {.os = Os::windows, .version = Version{11}, .architecture = "x86_64"}};
}

// One GPU of each name and major version: Ada apart from Ampere, and Blackwell twice.
std::vector<Capability> generations() {
    std::vector<Capability> gpus;
    std::vector<std::pair<std::string, int>> seen;
    for (const auto& architecture : catalog::architectures()) {
        const std::pair generation(architecture.name, architecture.capability.major);
        if (architecture.tegra || is_among(generation, seen)) continue;
        seen.push_back(generation);
        gpus.push_back(architecture.capability);
    }
    return gpus;
}

std::vector<Case> machines_with(const System& system) {
    std::vector<Case> machines;
    for (const Capability gpu : generations()) {
        for (const auto& row : catalog::table("nvidia/drivers")) {
            const Version branch{row.number("branch").value()};
            const Version driver =
                row.version(system.has_windows_driver() ? "newest_windows" : "newest_linux").value_or(branch);
            machines.push_back(
                {.host = {.system = system, .gpus = {{.capability = gpu}}, .driver = {.version = driver}},
                 .newest_driver = driver == catalog::newest_driver({gpu}, system)});
        }
    }
    return machines;
}

const Build* torch_beneath(const Build& companion) {
    const Build* found = nullptr;
    for (const Build& torch : catalog::builds_of("torch", companion.platform)) {
        if (torch.variant == companion.variant && companion.torch.allows(torch.version)) found = &torch;
    }
    return found;
}

Package package_of(const Build& build) {
    Package package{.name = build.distribution, .version = build.version + build.suffix};
    package.gpu_build = true;
    package.cuda = build.cuda;
    package.cudnn = build.cudnn;
    package.targets = build.targets;
    if (build.glibc)
        package.wheel_tags = {fmt::format("py3-none-manylinux_2_{}_{}", build.glibc->minor(),
                                          build.platform == catalog::Platform::linux_aarch64 ? "aarch64" : "x86_64")};
    return package;
}

}  // namespace

Version Case::python() const { return std::max(build->first_python, (torch != nullptr ? torch : build)->first_python); }

std::string Case::requirement() const {
    return fmt::format("{}=={}+{}", build->distribution, build->version, build->variant);
}

Snapshot Case::installed() const {
    Snapshot snapshot{.host = host};
    auto& environment =
        snapshot.software.environments.emplace_back(PythonEnvironment{.version = python(), .active = true});
    if (torch != nullptr) environment.packages.push_back(package_of(*torch));
    environment.packages.push_back(package_of(*build));
    // One wheel may be listed for each source of its libraries.
    const auto takes_toolkit = [&](const Build& row) {
        return row.label() == build->label() && row.libraries == Libraries::toolkit;
    };
    if (std::ranges::none_of(catalog::builds_of(build->family, build->platform), takes_toolkit)) return snapshot;
    // As a plan would have it: the first toolkit for the GPU, else for its family, if that serves the build.
    const Capability gpu = *host.gpus.front().capability;
    snapshot.software.toolkits = {{.version = build->cuda}};
    for (const Capability target : {Capability{gpu.major, 0}, gpu}) {
        const auto* architecture = catalog::architecture_of(target);
        if (architecture != nullptr && compat::has_libraries_for(architecture->first_toolkit, build->cuda))
            snapshot.software.toolkits = {{.version = architecture->first_toolkit}};
    }
    if (build->cudnn) snapshot.software.cudnns = {{.library_version = build->cudnn}};
    return snapshot;
}

std::string Case::log() const {
    return fmt::format("PyTorch version: {}+{}\nCUDA used to build PyTorch: {}\n", build->version, build->variant,
                       build->cuda.text());
}

std::string Case::description() const {
    const System& system = host.system;
    return fmt::format("{} on {}, driver {}, {} {} {}", requirement(), host.gpus.front().capability->text(),
                       host.driver.version->text(),
                       system.os == Os::wsl2 ? "WSL2" : (system.is_windows() ? "Windows" : "Linux"),
                       system.architecture, system.glibc.value_or(system.version.value_or(Version{})).text());
}

std::size_t for_each_case(std::size_t stride, const std::function<void(const Case&)>& visit) {
    std::vector<std::vector<Case>> machines;
    std::vector<std::pair<const Build*, std::size_t>> work;
    for (const System& system : systems()) {
        for (const char* family :
             {"torch", "torchvision", "torchaudio", "xformers", "tensorflow", "jax", "onnxruntime", "cupy", "paddle"}) {
            for (const Build& build : catalog::builds_of(family, catalog::platform_of(system)))
                work.emplace_back(&build, machines.size());
        }
        machines.push_back(machines_with(system));
    }
    std::atomic<std::size_t> next = 0;
    std::atomic<std::size_t> visited = 0;
    const auto take_work = [&] {
        for (std::size_t item = next++; item < work.size(); item = next++) {
            const auto& [build, system] = work[item];
            const Build* torch = build->libraries == Libraries::none ? torch_beneath(*build) : nullptr;
            const std::size_t count = machines[system].size();
            for (std::size_t index = (stride - item * count % stride) % stride; index < count; index += stride) {
                Case one = machines[system][index];
                one.build = build;
                one.torch = torch;
                visit(one);
                ++visited;
            }
        }
    };
    std::vector<std::thread> threads(std::max(1U, std::thread::hardware_concurrency()));
    for (auto& thread : threads) thread = std::thread(take_work);
    for (auto& thread : threads) thread.join();
    return visited;
}

}  // namespace cudafit::agreement
