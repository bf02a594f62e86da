#include "core/explain/symptom_facts.hpp"

#include "core/base/strings.hpp"
#include "core/catalog/gpus.hpp"
#include "core/catalog/table.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/compat/gpu_code.hpp"
#include "core/logs/partial_snapshot.hpp"

namespace cudafit::explain {
namespace {

using logs::Facts;

void note_if(bool holds, const std::string& name, Facts& facts) {
    if (holds && !facts.has(name)) facts.set(name);
}

void note_version(const std::optional<Version>& version, const std::string& name, Facts& facts) {
    if (version) facts.set(name, version->text());
}

// "fits", "old" (the GPU is older than the code) or "new".
std::string fit_of(const std::vector<Target>& targets, Capability gpu) {
    if (compat::serves(targets, gpu)) return "fits";
    const auto newest = std::ranges::max(targets, {}, &Target::capability).capability;
    return gpu < newest && gpu.major < 10 ? "old" : "new";
}

// Of several GPUs, the one that does not fit decides.
void note_fit(const std::vector<Target>& targets, const Snapshot& snapshot, const std::string& name, Facts& facts) {
    if (targets.empty()) return;
    for (const auto& gpu : snapshot.host.gpus_in_use()) {
        if (!gpu.capability || (facts.has(name) && facts.text(name) != "fits")) continue;
        facts.set(name, fit_of(targets, *gpu.capability));
        if (facts.text(name) != "fits") facts.set("gpu_cc", gpu.capability->text());
    }
}

std::vector<Target> targets_of_reported_build(const Facts& facts) {
    std::string list;
    const auto& lists = facts.all("own_archs");
    for (const auto& fact : lists) list += fact.trust == lists.front().trust ? fact.value + " " : "";
    // llama.cpp prints 860 for 8.6.
    for (const auto& number : split(facts.text("ggml_archs"), ',')) list += number.substr(0, number.size() - 1) + " ";
    return parse_targets(list);
}

// torch's PTX does not carry it to a later generation: the libraries inside it have none, and it warns accordingly.
std::vector<Target> usable_framework_targets(const Snapshot& snapshot, const Facts& facts) {
    auto targets = logs::framework_targets(snapshot, facts);
    const auto is_ptx = [](const Target& target) { return target.kind == CodeKind::ptx; };
    const bool is_torch = facts.has("archs") || facts.text("framework") == "torch";
    if (is_torch && !std::ranges::all_of(targets, is_ptx)) std::erase_if(targets, is_ptx);
    return targets;
}

void note_gpu_code(const Snapshot& snapshot, Facts& facts) {
    for (const auto& gpu : snapshot.host.gpus_in_use()) {
        if (gpu.capability && !facts.has("gpu_cc")) facts.set("gpu_cc", gpu.capability->text());
    }
    note_fit(targets_of_reported_build(facts), snapshot, "own_fit", facts);
    if (!facts.has("archs") && facts.has("min_cc") && facts.has("gpu_cc")) {
        const auto gpu = facts.version("gpu_cc").value_or(Version{});
        const auto newest = facts.version("max_cc");
        if (facts.satisfy("gpu_cc<min_cc")) {
            facts.set("gpu_fit", "old");
        } else if (newest) {
            facts.set("gpu_fit", gpu.major() > newest->major() ? "new" : "fits");
        }
    }
    if (!facts.has("gpu_fit")) note_fit(usable_framework_targets(snapshot, facts), snapshot, "gpu_fit", facts);
}

// The toolkit that the text names is the one that ran, whichever is selected now.
void note_toolkit(const Snapshot& snapshot, Facts& facts) {
    const Toolkit* selected = snapshot.selected_toolkit();
    if (!facts.has("toolkit_cuda") && selected != nullptr && selected->version) {
        facts.set("toolkit_cuda", selected->version->first(2).text());
    }
    const auto* known = catalog::cuda_version(facts.version("toolkit_cuda").value_or(Version{}));
    if (known == nullptr || known->targets.empty()) return;
    facts.set("toolkit_min_cc", known->targets.front().text());
    facts.set("toolkit_max_cc", known->targets.back().text());
}

void note_versions(const Snapshot& snapshot, Facts& facts) {
    note_version(snapshot.host.driver.version, "driver", facts);
    note_version(snapshot.host.driver.cuda, "driver_cuda", facts);
    note_version(snapshot.host.system.glibc, "glibc", facts);
    const Package* framework = logs::framework_of(snapshot, facts);
    if (framework != nullptr) {
        facts.set("framework", framework->name);
        note_version(framework->cuda, "runtime_cuda", facts);
    }
    note_if(facts.has("cpu-framework") || (framework != nullptr && framework->gpu_build == false), "cpu_build", facts);
    // PyPI has only CPU builds of torch for Windows, and only those from other indexes carry a "+cu" suffix.
    note_if(framework != nullptr && framework->name == "torch" && !framework->gpu_build &&
                snapshot.host.system.is_windows(),
            "plain_torch_on_windows", facts);
    // A framework brings its own runtime, whatever toolkit is installed.
    const bool toolkit_runs = framework == nullptr && !facts.has("uses-torch");
    for (const auto* name :
         {"build_cuda", "conda_cuda", "plugin_cuda", "image_cuda", toolkit_runs ? "toolkit_cuda" : ""}) {
        if (!facts.has("runtime_cuda")) note_version(facts.version(name), "runtime_cuda", facts);
    }
    const auto driver = facts.version("driver_cuda");
    const auto runtime = facts.version("runtime_cuda");
    if (driver && runtime) {
        const bool minor_versions_count = runtime->major() < 11;
        const bool too_old = minor_versions_count ? *driver < runtime->first(2) : driver->major() < runtime->major();
        note_if(too_old && !facts.has("gpu-works"), "driver_too_old", facts);
    }
}

void note_machine(const Snapshot& snapshot, Facts& facts) {
    note_if(snapshot.host.system.os == Os::wsl2, "wsl", facts);
    note_if(snapshot.host.system.is_windows(), "windows", facts);
    note_if(snapshot.host.system.container == true, "container", facts);
    note_if(!snapshot.host.driver.wsl_linux_driver_files.empty(), "linux-driver-package", facts);
    // Windows' own nvidia-smi for WSL is of the driver's branch or the one before.
    const auto tool = facts.version("smi_version");
    const bool foreign_tool =
        tool && snapshot.host.driver.version && std::abs(tool->major() - snapshot.host.driver.version->major()) > 15;
    note_if(foreign_tool, "linux-driver-package", facts);
    // NVML leaves out a version's last number.
    const auto& loaded = snapshot.host.driver.module.version;
    const auto& library = snapshot.host.driver.library.version;
    note_if(loaded && library && loaded->first(2) != library->first(2), "driver_parts_differ", facts);
    note_if(snapshot.host.driver.state == Driver::State::absent, "no-driver-version", facts);
    note_if(!snapshot.host.gpus.empty() || facts.has("nvidia-card") || facts.has("driver") || facts.has("driver_cuda"),
            "nvidia_gpu", facts);
    const bool probed_bare = snapshot.complete && !facts.has("container") && !facts.has("wsl");
    note_if(!facts.has("nvidia_gpu") && (facts.has("other-card") || facts.has("macos") || probed_bare),
            "foreign_machine", facts);
}

void note_hidden_devices(const Snapshot& snapshot, Facts& facts) {
    const auto visible = value_of(snapshot.software.variables, "CUDA_VISIBLE_DEVICES");
    if (!visible) return;
    facts.set("visible_devices", *visible);
    if (visible->starts_with("GPU-") || visible->starts_with("MIG-")) return;
    auto count = parse_integer(facts.text("gpu_count")).value_or(0);
    for (const auto& index : facts.all("gpu_index")) {
        count = std::max(count, parse_integer(index.value.substr(0, 4)).value_or(0) + 1);
    }
    if (snapshot.complete) count = std::max(count, static_cast<std::int64_t>(snapshot.host.gpus.size()));
    // CUDA stops reading the list at the first entry that names no GPU.
    const auto first = parse_integer(trim(before(*visible, ","))).value_or(-1);
    note_if(first < 0 || (count > 0 && first >= count), "hidden", facts);
    note_if(first > 0 && count == 0, "hidden_unless_more_gpus", facts);
}

double mebibytes(const Facts& facts, std::string_view name) {
    const std::string text = lower(facts.text(name));
    const auto number = Version::parse(text).value_or(Version{});
    const double amount = number.major() + (number.size() > 1 ? number.minor() / 100.0 : 0);
    return amount * (contains(text, "g") ? 1024 : (contains(text, "m") ? 1 : 0));
}

void note_memory(Facts& facts) {
    const double total = mebibytes(facts, "total_size");
    const double allocated = mebibytes(facts, "allocated_size");
    const double spare =
        facts.has("reserved_size") ? mebibytes(facts, "reserved_size") - allocated : mebibytes(facts, "spare_size");
    const double others = total - allocated - spare - mebibytes(facts, "free_size");
    const double asked = mebibytes(facts, "asked_size");
    if (total > 0 && asked > 0 && facts.has("allocated_size")) {
        note_if(spare > asked && spare > total / 10, "cache_mostly_unused", facts);
        note_if(others > asked && others > std::max(total / 3, 2048.0), "others_hold_memory", facts);
    }
    const auto used = facts.version("memory_used");
    const auto fitted = facts.version("memory_total");
    note_if(used && fitted && used->major() > 0.95 * fitted->major(), "memory_full", facts);
}

// What the commands of data/logs/reasons.tsv are filled in with.
void note_command_arguments(Facts& facts) {
    const auto wanted = Capability::parse(facts.text(facts.has("wanted_cc") ? "wanted_cc" : "gpu_cc"));
    if (const auto* known = wanted ? catalog::architecture_of(*wanted) : nullptr) {
        facts.set("first_toolkit", known->first_toolkit.text());
    }
    facts.set("flags_target", facts.has("uses-torch") ? "torch" : "cmake");
    if (facts.has("ggml_archs")) facts.set("flags_target", "llama.cpp");
    if (facts.has("opencv")) facts.set("flags_target", "opencv");
    if (!facts.has("framework") && facts.has("uses-torch")) facts.set("framework", "torch");
}

}  // namespace

void add_derived_facts(const Snapshot& snapshot, logs::Facts& facts) {
    note_versions(snapshot, facts);
    note_toolkit(snapshot, facts);
    note_machine(snapshot, facts);
    note_gpu_code(snapshot, facts);
    note_hidden_devices(snapshot, facts);
    note_memory(facts);
    note_command_arguments(facts);
    if (const auto* xid = catalog::table("logs/xids").find("xid", facts.text("xid"))) {
        facts.set("xid_blames", xid->text("blames"));
    }
}

}  // namespace cudafit::explain
