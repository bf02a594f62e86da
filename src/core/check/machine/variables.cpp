#include <cstdlib>

#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/check/checks.hpp"
#include "core/compat/gpu_code.hpp"

namespace cudafit::check {
namespace {

struct Named {
    std::string identity;  // empty if the entry names no GPU
    std::string rest;
};

std::string hex_digits(std::string_view uuid) {
    const std::string digits = lower(replace_all(uuid, "-", ""));
    return digits.substr(0, digits.find_first_not_of("0123456789abcdef"));
}

Named named_by_uuid(const std::string& entry, const std::vector<Gpu>& gpus) {
    constexpr std::size_t uuid_digits = 32;
    const std::string wanted = hex_digits(replace_all(entry.substr(4), "GPU-", "")).substr(0, uuid_digits);
    if (wanted.empty()) return {};
    const auto matches = [&](const Gpu& gpu) { return hex_digits(after(gpu.uuid, "GPU-")).starts_with(wanted); };
    if (std::ranges::count_if(gpus, matches) == 1) return {std::ranges::find_if(gpus, matches)->uuid};
    // A MIG instance has a UUID of its own, which the list of GPUs does not show.
    const auto may_match = [&](const Gpu& gpu) {
        return gpu.uuid.empty() || (entry.starts_with("MIG-") && gpu.mig_enabled != false);
    };
    return {std::ranges::any_of(gpus, may_match) ? entry : ""};
}

Named named_by_index(const std::string& entry, std::size_t count) {
    char* end = nullptr;
    const auto index = static_cast<std::uint32_t>(std::strtoull(entry.c_str(), &end, 10));
    if (end == entry.c_str() || index >= count) return {};
    return {std::to_string(index), std::string(trim(end))};
}

Draft about_variable(const Snapshot& snapshot, const std::string& name, FindingId id, Severity severity,
                     Message message) {
    return Topic{Layer::gpu, name}
        .finding(severity, id, std::move(message))
        .found({"variables.setting", {{"name", name}, {"value", snapshot.software.variables.at(name)}}})
        .offer({.scope = Fix::Scope::variable, .actions = {ChangeVariable::unset(name)}});
}

// With no GPU listed the count is unknown, and only a value that hides every GPU of any machine can be judged.
std::vector<Gpu> numbered_gpus(const Snapshot& snapshot) {
    constexpr std::size_t more_than_any_machine = 64;
    auto gpus = filtered(snapshot.host.gpus, [](const Gpu& gpu) { return gpu.managed != false; });
    const bool all_listed = find_by(gpus, &Gpu::managed, true) != nullptr ||
                            (!gpus.empty() && snapshot.host.driver.state != Driver::State::working);
    return all_listed ? gpus : std::vector<Gpu>(more_than_any_machine);
}

void check_visible_devices(const Snapshot& snapshot, Findings& findings) {
    const std::string name = "CUDA_VISIBLE_DEVICES";
    const auto value = value_of(snapshot.software.variables, name);
    const bool has_no_gpu = snapshot.host.gpus.empty() && snapshot.host.driver.state == Driver::State::absent;
    if (!value || has_no_gpu) return;
    const auto gpus = numbered_gpus(snapshot);
    const DeviceSelection selection = select_devices(*value, gpus);
    if (selection.count > 0 || snapshot.host.driver.state == Driver::State::working) {
        // A described GPU may be another machine's, as on a cluster's login node.
        if ((value->empty() || *value == "-1") && find_by(snapshot.host.gpus, &Gpu::source, "--gpu") != nullptr) {
            const Message message{"variables.hides-all"};
            findings.push_back(about_variable(snapshot, name, FindingId::devices_hidden, Severity::note, message));
        }
        if (selection.count == 0 || selection.ignored.empty() || selection.ignored == "-1") return;
        const Message message{"variables.partly-ignored", {{"ignored", selection.ignored}, {"count", selection.count}}};
        findings.push_back(about_variable(snapshot, name, FindingId::variable_ignored, Severity::warning, message));
        return;
    }
    const Message message{selection.repeated ? "variables.repeated-device" : "variables.hides-all"};
    Draft finding = about_variable(snapshot, name, FindingId::devices_hidden, Severity::error, message);
    if (!selection.repeated && !value->empty() && *value != "-1") {
        const bool counted = gpus.size() <= snapshot.host.gpus.size();
        const char* key = gpus.size() == 1 ? "variables.only-zero" : "variables.numbers-to";
        finding.needs(counted ? Message{key, {{"last", gpus.size() - 1}}} : Message{"variables.numbers"});
    }
    findings.push_back(std::move(finding));
}

void check_device_order(const Snapshot& snapshot, Findings& findings) {
    const auto order = value_of(snapshot.software.variables, "CUDA_DEVICE_ORDER");
    const bool cuda_fails =
        snapshot.host.driver.state == Driver::State::failing || snapshot.host.driver.state == Driver::State::unknown;
    if (!order || order == "PCI_BUS_ID" || order == "FASTEST_FIRST" || !cuda_fails) return;
    findings.push_back(about_variable(snapshot, "CUDA_DEVICE_ORDER", FindingId::variable_invalid, Severity::error,
                                      Message{"variables.bad-order"}));
}

// The packages that have only this kind of code for some GPU in use.
std::vector<std::string> served_only_by(const Snapshot& snapshot, CodeKind kind) {
    const CodeKind other = kind == CodeKind::ptx ? CodeKind::cubin : CodeKind::ptx;
    std::vector<std::string> names;
    const PythonEnvironment* environment = snapshot.main_environment();
    if (environment == nullptr) return names;
    for (const auto& package : environment->packages) {
        const auto targets = own_targets(package);
        for (const auto& gpu : snapshot.host.gpus_in_use()) {
            if (gpu.capability && compat::serves(targets, *gpu.capability, kind) &&
                !compat::serves(targets, *gpu.capability, other))
                add_once(names, package.name);
        }
    }
    return names;
}

void check_jit_switches(const Snapshot& snapshot, Findings& findings) {
    for (const std::string name :
         {"CUDA_FORCE_PTX_JIT", "CUDA_FORCE_JIT", "CUDA_DISABLE_PTX_JIT", "CUDA_DISABLE_JIT"}) {
        if (!is_switched_on(setting_of(snapshot, name))) continue;
        const bool forces = contains(name, "FORCE");
        const auto broken = served_only_by(snapshot, forces ? CodeKind::cubin : CodeKind::ptx);
        Draft finding = about_variable(snapshot, name, forces ? FindingId::jit_forced : FindingId::jit_disabled,
                                       broken.empty() ? Severity::warning : Severity::error,
                                       {forces ? "variables.jit-forced" : "variables.jit-disabled", {{"name", name}}});
        if (!broken.empty()) finding.note({"variables.left-without-code", {{"packages", broken}}});
        findings.push_back(std::move(finding));
    }
}

void check_arch_list(const Snapshot& snapshot, Findings& findings) {
    const std::string name = "TORCH_CUDA_ARCH_LIST";
    const std::string value = setting_of(snapshot, name);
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

void check_lesser_variables(const Snapshot& snapshot, Findings& findings) {
    const Topic blocking{Layer::gpu, "CUDA_LAUNCH_BLOCKING"};
    if (snapshot.complete && is_switched_on(setting_of(snapshot, "CUDA_LAUNCH_BLOCKING")))
        findings.push_back(blocking.note(FindingId::launch_blocking, Message{"variables.launch-blocking"}));
    const auto is_stubs = [](const std::string& folder) { return file_name(folder) == "stubs"; };
    if (snapshot.host.driver.state == Driver::State::working &&
        std::ranges::any_of(split(setting_of(snapshot, "LD_LIBRARY_PATH"), ':'), is_stubs)) {
        Draft finding = about_variable(snapshot, "LD_LIBRARY_PATH", FindingId::stubs_on_library_path, Severity::warning,
                                       Message{"variables.stubs"});
        finding.fixes.front().actions = {without_entries(snapshot, "LD_LIBRARY_PATH", is_stubs)};
        findings.push_back(std::move(finding));
    }
}

}  // namespace

void check_variables(const Snapshot& snapshot, Findings& findings) {
    check_visible_devices(snapshot, findings);
    check_device_order(snapshot, findings);
    check_jit_switches(snapshot, findings);
    check_arch_list(snapshot, findings);
    check_lesser_variables(snapshot, findings);
}

Action without_entries(const Snapshot& snapshot, const std::string& variable,
                       const std::function<bool(const std::string&)>& unwanted) {
    const char separator = snapshot.host.system.is_windows() ? ';' : ':';
    auto entries = split(setting_of(snapshot, variable), separator);
    std::erase_if(entries, [&](const std::string& entry) { return entry.empty() || unwanted(entry); });
    return entries.empty() ? ChangeVariable::unset(variable)
                           : ChangeVariable::set(variable, join(entries, std::string(1, separator)));
}

DeviceSelection select_devices(const std::string& value, const std::vector<Gpu>& gpus) {
    const auto by_uuid = [](std::string_view text) { return text.starts_with("GPU-") || text.starts_with("MIG-"); };
    const auto entries = split(value, ',');
    DeviceSelection selection;
    std::vector<std::string> chosen;
    for (auto entry = entries.begin(); entry != entries.end(); ++entry) {
        // The first entry decides whether the list is of indexes or of UUIDs.
        Named named;
        if (by_uuid(*entry) == by_uuid(entries.front())) {
            named = by_uuid(*entry) ? named_by_uuid(*entry, gpus) : named_by_index(*entry, gpus.size());
        }
        if (named.identity.empty()) {
            selection.ignored += trim(join({entry, entries.end()}, ","));
            break;
        }
        if (is_among(named.identity, chosen)) return {.repeated = true};
        chosen.push_back(named.identity);
        selection.ignored += named.rest;
    }
    selection.count = chosen.size();
    return selection;
}

bool is_switched_on(const std::string& value) { return std::strtol(value.c_str(), nullptr, 10) == 1; }

}  // namespace cudafit::check
