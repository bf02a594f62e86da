#include <array>

#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/check/checks.hpp"
#include "core/check/runtime/runtime.hpp"
#include "core/compat/driver.hpp"
#include "core/model/driver_errors.hpp"

namespace cudafit::check {
namespace {

using Cause = std::optional<Finding>;
using LibraryKind = DriverLibrary::Kind;

bool cuda_works(const Snapshot& snapshot) { return snapshot.host.driver.state == Driver::State::working; }

// A fault of the libcuda that the loader picks, which it names if that is known.
Draft library_fault(const DriverLibrary& library, FindingId id, Message message) {
    Draft finding = about_driver.error(id, std::move(message));
    const char* key = library.found_through.empty() ? "driver.loaded" : "driver.loaded-through";
    if (!library.path.empty()) finding.found({key, {{"path", library.path}, {"variable", library.found_through}}});
    return finding;
}

// Makes the loader pass over the libcuda that it picks now.
Fix bypass_library(const Snapshot& snapshot) {
    const DriverLibrary& library = snapshot.host.driver.library;
    if (library.path.empty()) return {.summary = Message{"driver.find-stray-library"}};
    if (library.found_through.empty()) {
        return {.summary = {"driver.unregister-library", {{"path", library.path}}},
                .actions = {Manual::run({"sudo", "ldconfig"})}};
    }
    const auto leads_to_it = [&](const std::string& entry) {
        return same_path(entry, parent_path(library.path)) || same_path(entry, library.path);
    };
    return {.scope = Fix::Scope::variable, .actions = {without_entries(snapshot, library.found_through, leads_to_it)}};
}

Cause linux_driver_in_wsl(const Snapshot& snapshot, const Driver& driver) {
    const auto& files = driver.wsl_linux_driver_files;
    if (files.empty()) return {};
    Draft finding = about_driver.error(FindingId::wsl_driver_installed, Message{"driver.wsl"});
    if (cuda_works(snapshot)) finding.severity = Severity::warning;
    finding.found(Message::verbatim(files.front())).note(Message{"driver.wsl-note"}).advise("driver.wsl-remove");
    if (contains(snapshot.host.system.distribution, "debian")) {
        finding.fixes[0].actions = {
            Manual::run({"sudo", "apt-get", "purge", "^nvidia-driver-.*", "^libnvidia-compute-.*", "^cuda-drivers.*"})};
    }
    return finding;
}

Cause address_space_used_up(const Snapshot& snapshot, const Driver& /*driver*/) {
    return address_space_fault(snapshot);
}

Cause library_damaged(const Snapshot& snapshot, const Driver& driver) {
    const bool found_but_not_loaded = driver.state == Driver::State::absent && !driver.library.path.empty();
    if (!snapshot.complete || snapshot.host.system.is_windows() || !found_but_not_loaded) return {};
    Draft finding = library_fault(driver.library, FindingId::library_corrupt, Message{"driver.damaged"});
    return driver.library.found_through.empty() ? finding.advise("driver.reinstall-one")
                                                : finding.offer(bypass_library(snapshot));
}

Cause stub_loaded(const Snapshot& snapshot, const Driver& driver) {
    if (driver.library.kind != LibraryKind::stub && driver.error != driver_error::stub_library) return {};
    Draft finding = library_fault(driver.library, FindingId::driver_stub_loaded, Message{"driver.stub"});
    if (!driver.library.hidden_path.empty()) finding.needs(Message::verbatim(driver.library.hidden_path));
    return finding.offer(bypass_library(snapshot));
}

Cause compat_refused(const Snapshot& snapshot, const Driver& driver) {
    // A driver updated without a restart gives this error too, and is a mismatch.
    const bool updated_in_place = driver.library.kind == LibraryKind::driver && driver.library.hidden_path.empty() &&
                                  driver.library.version && driver.module.version &&
                                  driver.library.version != driver.module.version;
    if (driver.error != driver_error::compat_not_supported || updated_in_place) return {};
    return library_fault(driver.library, FindingId::forward_compat_unsupported, Message{"driver.compat"})
        .note(Message{"driver.compat-note"})
        .offer(bypass_library(snapshot))
        .advise("driver.update-host");
}

Cause versions_mismatched(const Snapshot& snapshot, const Driver& driver) {
    const auto library = cuda_works(snapshot) || !driver.library.version ? driver.nvml_version : driver.library.version;
    const bool differ = library && driver.module.version && !driver.module.version->starts_with(*library) &&
                        driver.library.kind != LibraryKind::compat && !cuda_works(snapshot);
    const int error = driver.error.value_or(0);
    const bool reported = error == driver_error::system_driver_mismatch ||
                          error == driver_error::compat_not_supported ||
                          driver.nvml_error == driver_error::nvml_version_mismatch;
    if (!differ && !reported) return {};

    Draft finding = about_driver.error(FindingId::driver_library_mismatch,
                                       Message{cuda_works(snapshot) ? "driver.nvml-mismatch" : "driver.mismatch"});
    if (cuda_works(snapshot)) finding.severity = Severity::warning;
    if (driver.module.version) finding.found({"driver.module", {{"version", *driver.module.version}}});
    if (library)
        finding.found({"driver.library", {{"version", *library}}}, cuda_works(snapshot) ? "NVML" : driver.library.path);
    const bool stray = !cuda_works(snapshot) && (driver.library.kind == LibraryKind::compat ||
                                                 (driver.module.version && !driver.library.hidden_path.empty()));
    const bool restart_is_futile =
        library && driver.module.installed_version && !driver.module.installed_version->starts_with(*library);
    if (stray) return finding.offer(bypass_library(snapshot));
    if (snapshot.host.system.container == true) return finding.advise("driver.restart-container");
    if (!restart_is_futile) finding.advise("driver.restart");
    return finding.advise("driver.reinstall-one");
}

Cause fabric_not_ready(const Snapshot& /*snapshot*/, const Driver& driver) {
    if (driver.error != driver_error::system_not_ready) return {};
    Draft finding = about_driver.error(
        FindingId::fabric_manager_missing,
        Message{driver.fabric_manager_running == true ? "driver.fabric-not-ready" : "driver.fabric"});
    finding.found({"driver.error", {{"call", "cuInit"}, {"error", driver_error::system_not_ready}}});
    if (driver.version) finding.needs({"driver.fabric-version", {{"version", *driver.version}}});
    return finding.advise("driver.start-fabric",
                          {Manual::run({"sudo", "systemctl", "enable", "--now", "nvidia-fabricmanager"})});
}

Cause driver_stuck(const Snapshot& snapshot, const Driver& driver) {
    const bool hung = driver.state == Driver::State::hung;
    if (!hung && driver.state != Driver::State::crashed) return {};
    Draft finding = library_fault(driver.library, hung ? FindingId::driver_hung : FindingId::driver_crashed,
                                  {hung ? "driver.hung" : "driver.crashed", {{"call", driver.call}}});
    if (!driver.library.found_through.empty() && !driver.library.hidden_path.empty())
        finding.offer(bypass_library(snapshot));
    return finding.advise("driver.restart-or-reinstall");
}

Cause container_left_out(const Snapshot& snapshot, const Driver& driver) {
    const bool host_has_gpu =
        driver.module.loaded == true || (!snapshot.host.gpus.empty() && driver.module.loaded != false);
    const bool given_one = find_by(snapshot.host.gpus, &Gpu::managed, true) != nullptr;
    const bool no_library = driver.state == Driver::State::absent;
    const bool no_devices = driver.state == Driver::State::failing && !given_one &&
                            (driver.module.device_files == false || driver.error == driver_error::no_device);
    if (snapshot.host.system.container != true || !host_has_gpu || !(no_library || no_devices)) return {};
    Draft finding = about_driver.error(FindingId::container_without_gpu, Message{"driver.container"})
                        .found(Message{no_library ? "driver.container-no-library" : "driver.container-no-devices"});
    return finding.advise(no_library && given_one ? "driver.container-compute" : "driver.container-restart");
}

Cause nouveau_holds_gpu(const Snapshot& snapshot, const Driver& driver) {
    const std::string& distribution = snapshot.host.system.distribution;
    const KernelModule& module = driver.module;
    const bool bound = std::ranges::any_of(
        snapshot.host.gpus, [](const Gpu& gpu) { return gpu.bound_to == "nouveau" || gpu.bound_to == "nova-core"; });
    const bool in_the_way =
        module.nouveau_loaded == true && module.loaded != true && (!snapshot.complete || !snapshot.host.gpus.empty());
    if (cuda_works(snapshot) || !(bound || in_the_way)) return {};
    Draft finding = about_driver.error(FindingId::nouveau_loaded, Message{"driver.nouveau"});
    if (module.installed == false) finding.found(Message{"driver.not-installed-either"});
    const bool debian = distribution.empty() || contains(distribution, "debian");
    const bool arch = contains(distribution, "arch");
    const std::vector<std::string> rebuild = debian ? split_words("sudo update-initramfs -u")
                                                    : split_words(arch ? "sudo mkinitcpio -P" : "sudo dracut --force");
    return finding.advise(
        "driver.block-nouveau",
        {Manual::run({"sudo", "sh", "-c", "echo blacklist nouveau > /etc/modprobe.d/blacklist-nouveau.conf"}),
         Manual::run(rebuild), Manual::say(Message{"driver.then-install-and-restart"})});
}

void explain_missing_module(const Snapshot& snapshot, Draft& finding) {
    const KernelModule& module = snapshot.host.driver.module;
    if (module.installed == false &&
        (!module.other_kernels.empty() || snapshot.host.driver.state == Driver::State::failing)) {
        finding.message = {"driver.no-module-for-kernel", {{"kernel", snapshot.host.system.kernel}}};
        if (!module.other_kernels.empty())
            finding.found({"driver.built-for-kernels", {{"kernels", module.other_kernels}}});
        const bool debian = contains(snapshot.host.system.distribution, "debian");
        const Action headers =
            debian ? Manual::run({"sudo", "apt-get", "install", "linux-headers-" + snapshot.host.system.kernel})
                   : Manual::say(Message{"driver.install-headers"});
        finding.advise("driver.rebuild-module", {headers, Manual::run({"sudo", "dkms", "autoinstall"})});
    } else if (module.installed == true && snapshot.host.system.secure_boot == true) {
        finding.message = Message{"driver.secure-boot"};
        finding.note(Message{"driver.secure-boot-proof"})
            .advise("driver.enrol-key")
            .advise("driver.disable-secure-boot");
    } else if (module.installed == true) {
        finding.message = Message{"driver.module-not-loaded"};
        finding.advise("driver.load-module", {Manual::run({"sudo", "modprobe", "nvidia"})});
    }
}

Cause driver_not_there(const Snapshot& snapshot, const Driver& driver) {
    const bool listed = find_by(snapshot.host.gpus, &Gpu::managed, true) != nullptr;
    const bool no_library = driver.state == Driver::State::absent;
    const bool no_module = driver.module.loaded == false && !cuda_works(snapshot) && !listed;
    if (!(no_library || no_module) || (snapshot.complete && snapshot.host.gpus.empty())) return {};
    Draft finding = about_driver.error(FindingId::driver_missing, Message{"driver.missing"});
    for (const auto& gpu : snapshot.host.gpus) finding.found(Message::verbatim(gpu_subject(gpu)), gpu.source);
    if (no_module) {
        explain_missing_module(snapshot, finding);
    } else if (driver.version || listed) {
        finding.message = {"driver.no-cuda-library",
                           {{"library", snapshot.host.system.is_windows() ? "nvcuda.dll" : "libcuda.so.1"}}};
        if (!driver.library.load_error.empty()) finding.found(Message::verbatim(driver.library.load_error));
    }
    return finding;
}

Cause other_failure(const Snapshot& snapshot, const Driver& driver) {
    const bool simply_no_gpu =
        snapshot.host.gpus.empty() && (driver.error == driver_error::no_device || driver.module.loaded == false);
    if (driver.state != Driver::State::failing || !driver.error || simply_no_gpu) return {};
    const auto fault = [&](const char* key) {
        return about_driver.error(FindingId::driver_failed, Message{key})
            .found(
                {"driver.error", {{"call", driver.call.empty() ? "cuInit" : driver.call}, {"error", *driver.error}}});
    };
    if (driver.module.device_files_usable == false) return fault("driver.no-permission").advise("driver.join-group");
    if (driver.module.uvm_usable != false) return fault("driver.failed").advise("driver.restart-or-reinstall");
    return fault("driver.no-uvm")
        .advise("driver.load-uvm", {Manual::run({"sudo", "nvidia-modprobe", "-u", "-c", "0"})});
}

}  // namespace

void check_driver(const Snapshot& snapshot, Findings& findings) {
    constexpr std::array causes{linux_driver_in_wsl, address_space_used_up, library_damaged,  stub_loaded,
                                compat_refused,      versions_mismatched,   fabric_not_ready, driver_stuck,
                                container_left_out,  nouveau_holds_gpu,     driver_not_there};
    const auto explained = [&] {
        return std::ranges::any_of(findings, [](const Finding& finding) {
            return finding.severity == Severity::error && finding.layer <= Layer::driver;
        });
    };
    for (const auto cause : causes) {
        Cause finding = cause(snapshot, snapshot.host.driver);
        if (!finding) continue;
        findings.push_back(std::move(*finding));
        if (findings.back().severity == Severity::error) return;
    }
    if (Cause finding = explained() ? Cause{} : other_failure(snapshot, snapshot.host.driver))
        findings.push_back(std::move(*finding));
    if (snapshot.complete && snapshot.host.gpus.empty() && !explained()) {
        const System& system = snapshot.host.system;
        const Message in_wsl{"driver.no-gpu-wsl", {{"first", compat::first_driver_branch({.system = system})}}};
        const char* key = system.container == true ? "driver.no-gpu-container" : "driver.no-gpu";
        findings.push_back(
            Topic{Layer::gpu, "gpu"}.note(FindingId::no_gpu, system.os == Os::wsl2 ? in_wsl : Message{key}));
    }
}

}  // namespace cudafit::check
