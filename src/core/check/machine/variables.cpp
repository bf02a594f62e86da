#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/check/checks.hpp"
#include "core/check/machine/visible_devices.hpp"
#include "core/check/packages/package_code.hpp"
#include "core/compat/gpu_code.hpp"

namespace cudafit::check {
namespace {

Finding about_variable(const Snapshot& snapshot, const std::string& name, FindingId id, Severity severity,
                       Message message) {
    const Message setting{"variables.setting", {{"name", name}, {"value", snapshot.software.variables.at(name)}}};
    return {.id = id,
            .severity = severity,
            .layer = Layer::gpu,
            .subject = name,
            .message = std::move(message),
            .evidence = {Evidence::found(setting)},
            .fixes = {{.scope = Fix::Scope::variable, .actions = {ChangeVariable::unset(name)}}}};
}

// With no GPU listed the count is unknown, and only a value that hides every GPU of any machine can be judged.
std::vector<Gpu> numbered_gpus(const Snapshot& snapshot) {
    constexpr std::size_t more_than_any_machine = 64;
    std::vector<Gpu> gpus = snapshot.host.gpus;
    std::erase_if(gpus, [](const Gpu& gpu) { return gpu.managed == false; });
    const bool all_listed = std::ranges::any_of(gpus, [](const Gpu& gpu) { return gpu.managed == true; }) ||
                            (!gpus.empty() && snapshot.host.driver.state != Driver::State::working);
    return all_listed ? gpus : std::vector<Gpu>(more_than_any_machine);
}

void check_visible_devices(const Snapshot& snapshot, std::vector<Finding>& findings) {
    const std::string name = "CUDA_VISIBLE_DEVICES";
    const auto value = value_of(snapshot.software.variables, name);
    const bool has_no_gpu = snapshot.host.gpus.empty() && snapshot.host.driver.state == Driver::State::absent;
    if (!value || has_no_gpu) return;
    const auto gpus = numbered_gpus(snapshot);
    const DeviceSelection selection = select_devices(*value, gpus);
    if (selection.count > 0 || snapshot.host.driver.state == Driver::State::working) {
        if (selection.count == 0 || selection.ignored.empty() || selection.ignored == "-1") return;
        const Message message{"variables.partly-ignored", {{"ignored", selection.ignored}, {"count", selection.count}}};
        findings.push_back(about_variable(snapshot, name, FindingId::variable_ignored, Severity::warning, message));
        return;
    }
    const Message message{selection.repeated ? "variables.repeated-device" : "variables.hides-all"};
    Finding finding = about_variable(snapshot, name, FindingId::devices_hidden, Severity::error, message);
    if (!selection.repeated && !value->empty() && *value != "-1") {
        const bool counted = gpus.size() <= snapshot.host.gpus.size();
        finding.evidence.push_back(
            Evidence::needs(!counted ? Message{"variables.numbers"}
                                     : Message{gpus.size() == 1 ? "variables.only-zero" : "variables.numbers-to",
                                               {{"last", gpus.size() - 1}}}));
    }
    findings.push_back(std::move(finding));
}

void check_device_order(const Snapshot& snapshot, std::vector<Finding>& findings) {
    const auto order = value_of(snapshot.software.variables, "CUDA_DEVICE_ORDER");
    const bool cuda_fails =
        snapshot.host.driver.state == Driver::State::failing || snapshot.host.driver.state == Driver::State::unknown;
    if (!order || order == "PCI_BUS_ID" || order == "FASTEST_FIRST" || !cuda_fails) return;
    findings.push_back(about_variable(snapshot, "CUDA_DEVICE_ORDER", FindingId::variable_invalid, Severity::error,
                                      Message{"variables.bad-order"}));
}

// The packages for which `lacks` holds on some GPU in use.
std::vector<std::string> packages_where(const Snapshot& snapshot,
                                        bool (*lacks)(const std::vector<Target>&, Capability)) {
    std::vector<std::string> names;
    const PythonEnvironment* environment = snapshot.main_environment();
    if (environment == nullptr) return names;
    for (const auto& package : environment->packages) {
        const auto targets = own_targets(package);
        for (const auto& gpu : snapshot.host.gpus_in_use()) {
            if (!targets.empty() && gpu.capability && lacks(targets, *gpu.capability)) add_once(names, package.name);
        }
    }
    return names;
}

template <CodeKind Kind>
bool served_only_by(const std::vector<Target>& targets, Capability gpu) {
    return compat::serves(targets, gpu, Kind) &&
           !compat::serves(targets, gpu, Kind == CodeKind::ptx ? CodeKind::cubin : CodeKind::ptx);
}

void check_jit_switches(const Snapshot& snapshot, std::vector<Finding>& findings) {
    for (const std::string name :
         {"CUDA_FORCE_PTX_JIT", "CUDA_FORCE_JIT", "CUDA_DISABLE_PTX_JIT", "CUDA_DISABLE_JIT"}) {
        if (!is_switched_on(value_of(snapshot.software.variables, name).value_or(""))) continue;
        const bool forces = contains(name, "FORCE");
        const auto broken =
            packages_where(snapshot, forces ? served_only_by<CodeKind::cubin> : served_only_by<CodeKind::ptx>);
        Finding finding =
            about_variable(snapshot, name, forces ? FindingId::jit_forced : FindingId::jit_disabled,
                           broken.empty() ? Severity::warning : Severity::error,
                           {forces ? "variables.jit-forced" : "variables.jit-disabled", {{"name", name}}});
        if (!broken.empty())
            finding.evidence.push_back(Evidence::note({"variables.left-without-code", {{"packages", broken}}}));
        findings.push_back(std::move(finding));
    }
}

void check_arch_list(const Snapshot& snapshot, std::vector<Finding>& findings) {
    const std::string name = "TORCH_CUDA_ARCH_LIST";
    const std::string value = value_of(snapshot.software.variables, name).value_or("");
    const auto targets = parse_targets(value);
    // The list may also name generations, such as "Ampere".
    const auto is_name = [](const std::string& word) { return !Version::parse(word); };
    if (targets.empty() || std::ranges::any_of(split_words(replace_all(value, ";", " ")), is_name)) return;
    for (const auto& gpu : snapshot.host.gpus_in_use()) {
        if (!gpu.capability || compat::serves(targets, *gpu.capability)) continue;
        const Message message{"variables.arch-list", {{"capability", gpu.capability->text()}}};
        findings.push_back(about_variable(snapshot, name, FindingId::arch_list_mismatch, Severity::warning, message));
        return;
    }
}

void check_lesser_variables(const Snapshot& snapshot, std::vector<Finding>& findings) {
    const auto value = [&](const char* name) { return value_of(snapshot.software.variables, name).value_or(""); };
    if (snapshot.complete && is_switched_on(value("CUDA_LAUNCH_BLOCKING"))) {
        findings.push_back(make_note(FindingId::launch_blocking, Layer::gpu, "CUDA_LAUNCH_BLOCKING",
                                     Message{"variables.launch-blocking"}));
    }
    const PythonEnvironment* environment = snapshot.main_environment();
    if (value("JAX_PLATFORMS") == "cpu" && environment != nullptr && environment->find("jaxlib") != nullptr) {
        findings.push_back(about_variable(snapshot, "JAX_PLATFORMS", FindingId::devices_hidden, Severity::warning,
                                          Message{"variables.jax-cpu"}));
    }
    const auto is_stubs = [](const std::string& folder) { return file_name(folder) == "stubs"; };
    if (snapshot.host.driver.state == Driver::State::working &&
        std::ranges::any_of(split(value("LD_LIBRARY_PATH"), ':'), is_stubs)) {
        Finding finding = about_variable(snapshot, "LD_LIBRARY_PATH", FindingId::stubs_on_library_path,
                                         Severity::warning, Message{"variables.stubs"});
        finding.fixes.front().actions = {without_entries(snapshot, "LD_LIBRARY_PATH", is_stubs)};
        findings.push_back(std::move(finding));
    }
}

}  // namespace

void check_variables(const Snapshot& snapshot, std::vector<Finding>& findings) {
    check_visible_devices(snapshot, findings);
    check_device_order(snapshot, findings);
    check_jit_switches(snapshot, findings);
    check_arch_list(snapshot, findings);
    check_lesser_variables(snapshot, findings);
}

Action without_entries(const Snapshot& snapshot, const std::string& variable,
                       const std::function<bool(const std::string&)>& unwanted) {
    const char separator = snapshot.host.system.is_windows() ? ';' : ':';
    auto entries = split(value_of(snapshot.software.variables, variable).value_or(""), separator);
    std::erase_if(entries, [&](const std::string& entry) { return entry.empty() || unwanted(entry); });
    return entries.empty() ? ChangeVariable::unset(variable)
                           : ChangeVariable::set(variable, join(entries, std::string(1, separator)));
}

}  // namespace cudafit::check
