#include "core/compat/driver.hpp"

#include <algorithm>

#include "core/catalog/gpus.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/compat/gpu_code.hpp"

namespace cudafit::compat {
namespace {

constexpr int first_wsl2_driver = 495;
constexpr int first_with_minor_compatibility = 11;

// nvcc's manual, under --compress-mode.
Version first_cuda_with_zstd() { return {12, 4}; }

int first_branch_for(Capability gpu, const System& system) {
    const auto* architecture = catalog::architecture_of(gpu);
    return std::max(system.os == Os::wsl2 ? first_wsl2_driver : 0,
                    architecture == nullptr ? 0 : architecture->first_driver.value_or(0));
}

// It came in the course of CUDA 11.0's drivers. Later major versions have had it from their first.
bool has_minor_compatibility(const Machine& machine, const Version& cuda) {
    if (cuda.major() != first_with_minor_compatibility) return cuda.major() > first_with_minor_compatibility;
    const auto floor = catalog::lowest_driver(cuda, machine.system.os);
    return machine.cuda->minor() > 0 || !machine.driver || !floor ||
           *machine.driver >= floor->first(machine.driver->size()) || uses_forward_compatibility(machine);
}

}  // namespace

Answer driver_runs(const Machine& machine, const Version& cuda) {
    if (!machine.cuda) {
        // The driver is unknown, or older or newer than every branch of the tables.
        const auto lowest = machine.driver ? catalog::lowest_driver(cuda, machine.system.os) : std::nullopt;
        if (!lowest) return Answer::unknown;
        return machine.driver < lowest ? Answer::no : Answer::yes;
    }
    if (machine.driver_assumed && cuda.major() > catalog::cuda_versions().back().version.major())
        return Answer::unknown;
    if (cuda.major() != machine.cuda->major()) return cuda < *machine.cuda ? Answer::yes : Answer::no;
    if (cuda.minor() <= machine.cuda->minor()) return Answer::yes;
    return has_minor_compatibility(machine, cuda) ? Answer::degraded : Answer::no;
}

Verdict judge_driver(const Needs& needs, const Machine& machine) {
    if (!needs.cuda) return {Answer::unknown};
    const bool unreadable = needs.code.zstd && machine.cuda && *machine.cuda < first_cuda_with_zstd();
    Verdict verdict{unreadable ? Answer::no : driver_runs(machine, *needs.cuda)};
    if (verdict.answer <= Answer::unknown) return verdict;

    const Os os = machine.system.os;
    verdict.id = verdict.refused() ? FindingId::driver_too_old : FindingId::minor_version_compatibility;
    verdict.limit = (verdict.refused() ? catalog::lowest_driver : catalog::required_driver)(*needs.cuda, os);
    if (unreadable) verdict.limit = std::max(verdict.limit, catalog::required_driver(first_cuda_with_zstd(), os));
    verdict.reason = {verdict.refused() ? "compat.needs-driver" : "compat.minor-compatibility",
                      {{"subject", needs.subject},
                       {"cuda", *needs.cuda},
                       {"needed", verdict.limit.value_or(Version{})},
                       {"driver", machine.driver.value_or(Version{})}}};
    if (verdict.refused() && !verdict.limit)
        verdict.reason = {"compat.needs-newer-driver", {{"subject", needs.subject}, {"cuda", *needs.cuda}}};
    return verdict;
}

std::optional<Version> lowest_driver_for(const Needs& needs, Os os, std::optional<Capability> gpu) {
    auto lowest = needs.cuda ? catalog::lowest_driver(*needs.cuda, os) : std::nullopt;
    if (!lowest) return std::nullopt;
    if (needs.code.zstd) lowest = std::max(lowest, catalog::required_driver(first_cuda_with_zstd(), os));
    const std::vector<Target> targets = built_for(needs.code);
    if (!gpu && !targets.empty()) gpu = targets.front().capability;
    const auto isa = gpu ? fit_of(needs.code, *gpu).ptx_isa : std::nullopt;
    if (!isa) return lowest;
    const auto for_ptx = driver_for_ptx(*isa, os);
    return for_ptx ? std::max(lowest, for_ptx) : std::nullopt;
}

std::optional<Version> driver_for_ptx(const Version& isa, Os os) {
    const auto cuda = catalog::cuda_of_ptx_isa(isa);
    return cuda ? catalog::required_driver(*cuda, os) : std::nullopt;
}

bool module_suits(const KernelModule& module, Capability gpu) {
    const auto* architecture = catalog::architecture_of(gpu);
    if (architecture == nullptr || !module.open_source) return true;
    return architecture->kernel_module !=
           (*module.open_source ? catalog::KernelModuleNeed::proprietary : catalog::KernelModuleNeed::open);
}

bool reaches_driver(const Machine& machine, const Version& linux_driver) {
    if (!machine.driver || machine.system.has_windows_driver()) return true;
    // People type "580" or "580.65" for 580.65.06.
    if (*machine.driver >= linux_driver.first(machine.driver->size())) return true;
    return uses_forward_compatibility(machine) && machine.cuda >= catalog::cuda_of_driver(linux_driver);
}

bool uses_forward_compatibility(const Machine& machine) {
    if (!machine.driver || machine.system.has_windows_driver() || jetson_of(machine) != nullptr) return false;
    const auto own = catalog::cuda_of_driver(*machine.driver);
    return own && machine.cuda > own;
}

Verdict judge_forward_compatibility(const Machine& machine) {
    if (!uses_forward_compatibility(machine)) return {};
    return {Answer::degraded,
            FindingId::forward_compat_in_use,
            {"compat.forward-compatibility", {{"driver", *machine.driver}, {"cuda", *machine.cuda}}}};
}

int first_driver_branch(const Machine& machine) {
    int first = first_branch_for({}, machine.system);
    for (const Gpu& gpu : machine.gpus) first = std::max(first, first_branch_for(*gpu.capability, machine.system));
    return first;
}

Verdict judge_branch(const Gpu& gpu, const Machine& machine) {
    if (gpu.managed == true || gpu.visible == true) return {};  // it is seen working
    // A Jetson's driver is numbered on another scale.
    if (!machine.driver || !gpu.capability || catalog::is_tegra(*gpu.capability)) return {Answer::unknown};
    const Version& driver = *machine.driver;
    if (const int first = first_branch_for(*gpu.capability, machine.system); driver.major() < first) {
        return Verdict::refusal(FindingId::driver_too_old,
                                {"compat.driver-before-gpu", {{"driver", driver}, {"first", first}}}, Version{first});
    }
    const auto last = catalog::last_driver_branch({*gpu.capability}, machine.system);
    // A long-lived branch runs on into the next numbers: 475.14 is of branch 470.
    if (!last || driver.major() <= *last || catalog::cuda_of_driver(driver) == catalog::cuda_of_driver({*last}))
        return {};
    return Verdict::refusal(FindingId::driver_too_new_for_gpu,
                            {"compat.driver-after-gpu", {{"driver", driver}, {"last", *last}}}, Version{*last});
}

Verdict judge_branch(const Machine& machine) {
    Verdict verdict;
    for (const Gpu& gpu : machine.gpus) verdict.worsen(judge_branch(gpu, machine));
    const int first = first_driver_branch(machine);
    const auto last = catalog::last_driver_branch(machine.capabilities(), machine.system);
    if (!verdict.refused() || !last || *last >= first) return verdict;
    verdict.reason = {"compat.no-common-driver", {{"first", first}, {"last", *last}}};
    if (machine.capabilities().size() > 1) verdict.id = FindingId::driver_missing;
    return verdict;
}

}  // namespace cudafit::compat
