#include <fmt/format.h>

#include <array>

#include "core/base/strings.hpp"
#include "core/check/runtime/runtime.hpp"
#include "core/compat/runtime.hpp"
#include "core/model/driver_errors.hpp"

namespace cudafit::check {
namespace {

constexpr std::uint64_t limit_mebibyte = std::uint64_t{1} << 20;
constexpr std::uint64_t limit_gibibyte = std::uint64_t{1} << 30;

std::string limit_text(std::uint64_t bytes) {
    if (bytes < limit_gibibyte) return fmt::format("{} MiB", bytes / limit_mebibyte);
    return fmt::format("{:.1f} GiB", static_cast<double>(bytes) / limit_gibibyte);
}

// GPU memory is mapped into the address space, beside what the driver reserves and a framework's libraries.
std::uint64_t roomy_address_space(const Host& host) {
    std::uint64_t on_gpus = 0;
    for (const Gpu& gpu : host.gpus_in_use()) on_gpus += gpu.memory_bytes.value_or(16 * limit_gibibyte);
    return 16 * limit_gibibyte + on_gpus;
}

Draft address_space_finding(const Host& host, Severity severity, const char* key) {
    const ProcessLimits& limits = host.system.limits;
    const std::uint64_t bytes = limits.address_space_bytes.value_or(0);
    Draft finding = Topic{Layer::driver, "ulimit -v"}.finding(severity, FindingId::process_limit_too_low, Message{key});
    finding.found({"running.address-space", {{"size", limit_text(bytes)}, {"setting", bytes / 1024}}}, "getrlimit");
    if (limits.address_space_liftable == true)
        return finding.advise("running.lift-limit", {Manual::run({"ulimit", "-v", "unlimited"})});
    return finding.advise("running.remove-limit");
}

// Whether the driver's library, its start or a context failed for want of memory, or for no known reason while the
// limit is `tight`.
bool failed_for_memory(const Host& host, bool tight) {
    constexpr int operating_system = 304;
    constexpr int unknown = 999;
    const Driver& driver = host.driver;
    const auto is_sign = [&](std::optional<int> error) {
        return error == driver_error::out_of_memory ||
               (tight && is_among(error.value_or(0), std::array{operating_system, unknown}));
    };
    if (driver.state == Driver::State::failing) return is_sign(driver.error);
    if (driver.state == Driver::State::absent) return contains(driver.library.load_error, "failed to map segment");
    const auto has_no_context = [&](const Gpu& gpu) {
        return gpu.test_kernel.end == KernelRun::End::crashed || is_sign(gpu.test_kernel.error);
    };
    return tight && (driver.state == Driver::State::crashed || std::ranges::any_of(host.gpus, has_no_context));
}

void check_shared_memory(const Snapshot& snapshot, Findings& findings) {
    // Docker and Kubernetes give 64 MiB, which two batches of images fill.
    constexpr std::uint64_t least = 256 * limit_mebibyte;
    const System& system = snapshot.host.system;
    const PythonEnvironment* environment = snapshot.main_environment();
    if (environment == nullptr || system.limits.shared_memory_bytes.value_or(least) >= least) return;
    std::vector<std::string> users;
    for (const compat::ActiveUse& active : compat::active_uses(*environment, system)) {
        if (is_among("shm", active.use->needs)) add_once(users, active.label());
    }
    if (users.empty()) return;
    const Message message{"running.shared-memory",
                          {{"size", limit_text(*system.limits.shared_memory_bytes)}, {"users", users}}};
    Draft finding = Topic{Layer::program, "/dev/shm"}.warning(FindingId::shared_memory_too_small, message);
    findings.push_back(system.container == false
                           ? finding.advise("running.remount-shared-memory",
                                            {Manual::run({"sudo", "mount", "-o", "remount,size=50%", "/dev/shm"})})
                           : finding.advise("running.container-shared-memory"));
}

}  // namespace

std::optional<Finding> address_space_fault(const Snapshot& snapshot) {
    const Host& host = snapshot.host;
    const auto limit = host.system.limits.address_space_bytes;
    if (!limit || !failed_for_memory(host, *limit < roomy_address_space(host))) return std::nullopt;
    Draft finding = address_space_finding(host, Severity::error, "running.cuda-needs-address-space");
    if (host.driver.error) finding.found({"driver.error", {{"call", "cuInit"}, {"error", *host.driver.error}}});
    return finding;
}

void check_limits(const Snapshot& snapshot, Findings& findings) {
    const Host& host = snapshot.host;
    if (host.gpus.empty()) return;
    const auto limit = host.system.limits.address_space_bytes;
    if (limit && *limit < roomy_address_space(host) && !address_space_fault(snapshot)) {
        findings.push_back(address_space_finding(host, Severity::warning, "running.address-space-tight")
                               .needs({"running.no-limit-or", {{"size", limit_text(roomy_address_space(host))}}}));
    }
    check_shared_memory(snapshot, findings);
}

}  // namespace cudafit::check
