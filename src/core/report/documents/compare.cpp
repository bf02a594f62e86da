#include <array>
#include <utility>

#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/check/checks.hpp"
#include "core/report/documents/check_python.hpp"
#include "core/report/documents/documents.hpp"

namespace cudafit::report {
namespace {

// What can decide whether a program runs, under keys such as "driver" and "package:torch". Paths, serial numbers and
// unrelated packages do not.
using ComparedFacts = std::vector<std::pair<std::string, std::string>>;

// Machines that agree in every such fact.
struct MachineGroup {
    std::string letter;
    std::vector<std::string> names;
    ComparedFacts facts;
    Diagnosis diagnosis;

    std::string fact(const std::string& key) const {
        const auto* found = find_by(facts, &ComparedFacts::value_type::first, key);
        return found == nullptr ? "" : found->second;
    }
};

std::string version_or_blank(const std::optional<Version>& version) { return version ? version->text() : ""; }

// "2x A100, T4", whatever their order on the bus.
std::string counted_names(std::vector<std::string> names) {
    std::ranges::sort(names);
    std::vector<std::string> counted;
    for (const auto& name : names) {
        const auto count = std::ranges::count(names, name);
        add_once(counted, count == 1 ? name : std::to_string(count) + "x " + name);
    }
    return join(counted, ", ");
}

ComparedFacts machine_facts(const Snapshot& snapshot) {
    std::vector<std::string> gpus;
    for (const auto& gpu : snapshot.host.gpus)
        gpus.push_back(check::gpu_subject(gpu) +
                       (gpu.capability && !gpu.name.empty() ? " (" + gpu.capability->text() + ")" : ""));
    std::vector<std::string> cudnns;
    for (const auto& cudnn : snapshot.software.cudnns) {
        if (cudnn.origin != Origin::pip) add_once(cudnns, version_or_blank(cudnn.version()));
    }
    const System& system = snapshot.host.system;
    const Toolkit* toolkit = snapshot.selected_toolkit();
    const Compiler* compiler = toolkit == nullptr ? nullptr : snapshot.compiler_for(*toolkit);
    const std::string os = system.is_windows() ? "Windows " + version_or_blank(system.version)
                                               : (system.os == Os::wsl2 ? "WSL2" : "Linux");
    return {{"system", system.os == Os::unknown ? "" : os + " " + system.architecture},
            {"glibc", version_or_blank(system.glibc)},
            {"gpu", counted_names(gpus)},
            {"driver", version_or_blank(snapshot.host.driver.version)},
            {"toolkit", toolkit == nullptr ? "" : version_or_blank(toolkit->version)},
            {"cudnn", counted_names(cudnns)},
            {"compiler", compiler == nullptr ? "" : check::compiler_label(*compiler)}};
}

ComparedFacts compared_facts(const Snapshot& snapshot, const Diagnosis& diagnosis) {
    ComparedFacts facts = machine_facts(snapshot);
    if (const PythonEnvironment* environment = snapshot.main_environment()) {
        facts.emplace_back("python", environment->version ? environment->version->first(2).text() : "");
        const auto shown = packages_to_show(*environment, diagnosis);
        for (const auto& package : environment->packages) {
            if (is_among(&package, shown) || package.name.starts_with("nvidia-"))
                facts.emplace_back("package:" + package.name, package.version);
        }
    }
    for (const std::string name :
         {"CUDA_VISIBLE_DEVICES", "CUDA_FORCE_PTX_JIT", "CUDA_LAUNCH_BLOCKING", "TORCH_CUDA_ARCH_LIST"}) {
        if (const auto value = value_of(snapshot.software.variables, name))
            facts.emplace_back("variable:" + name, '"' + *value + '"');
    }
    std::vector<std::string> problems;
    for (const auto& finding : diagnosis.findings) {
        if (finding.severity != Severity::note) add_once(problems, name_of(finding.id));
    }
    facts.emplace_back("problems", join(problems, ", "));
    std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });
    return facts;
}

std::string group_letter(std::size_t index) {
    constexpr std::size_t letters = 26;
    const std::string letter(1, static_cast<char>('A' + index % letters));
    return index < letters ? letter : letter + std::to_string(index / letters);
}

std::vector<MachineGroup> groups_of(const std::vector<CheckedMachine>& machines) {
    std::vector<MachineGroup> groups;
    for (const auto& machine : machines) {
        auto facts = compared_facts(machine.snapshot, machine.diagnosis);
        auto group = std::ranges::find(groups, facts, &MachineGroup::facts);
        if (group == groups.end())
            group = groups.insert(group, {group_letter(groups.size()), {}, std::move(facts), machine.diagnosis});
        group->names.push_back(machine.name);
    }
    return groups;
}

// Bottom up, as in `check`.
std::vector<std::string> differing_keys(const std::vector<MachineGroup>& groups) {
    std::vector<std::string> keys;
    for (const auto& group : groups) {
        for (const auto& fact : group.facts) {
            const auto differs = [&](const MachineGroup& other) { return other.fact(fact.first) != fact.second; };
            if (std::ranges::any_of(groups, differs)) add_once(keys, fact.first);
        }
    }
    constexpr std::array<std::string_view, 11> order{"system",   "glibc",  "gpu",     "driver",   "toolkit", "cudnn",
                                                     "compiler", "python", "package", "variable", "problems"};
    std::ranges::stable_sort(keys, {},
                             [&](const std::string& key) { return std::ranges::find(order, before(key, ":")); });
    return keys;
}

// Adds a row for each value of a fact, with the groups that have it, and returns the same for JSON.
Record add_difference(Rows& rows, const std::vector<MachineGroup>& groups, const std::string& key) {
    Text label = contains(key, ":") ? std::string(after(key, ":")) : say("check." + key);
    List values;
    std::vector<std::string> distinct;
    for (const auto& group : groups) {
        values.push_back(null_if_empty(group.fact(key)));
        add_once(distinct, group.fact(key));
    }
    for (const auto& value : distinct) {
        std::vector<std::string> letters;
        for (const auto& group : groups) {
            if (group.fact(key) == value) letters.push_back(group.letter);
        }
        rows.push_back({std::exchange(label, {}), join(letters, " "), value.empty() ? say("snapshot.none") : value});
    }
    return {{"fact", key}, {"values", values}};
}

// Its errors and warnings join the document's.
Record add_group(Document& document, const MachineGroup& group) {
    constexpr std::array tones{Tone::good, Tone::bad, Tone::unknown};
    const Health verdict = group.diagnosis.verdict();
    document.paragraph(join(group.names, ", "),
                       paint(group.letter, Tone::strong) + " " + mark(tones.at(static_cast<std::size_t>(verdict))));
    document.diagnosis.undecided = document.diagnosis.undecided || group.diagnosis.undecided;
    for (Finding finding : group.diagnosis.findings) {
        finding.evidence.push_back(Evidence::note({"snapshot.on-machines", {{"names", group.names}}}));
        if (finding.severity != Severity::note) document.diagnosis.findings.push_back(std::move(finding));
    }
    return {{"machines", group.names}, {"verdict", verdict_name(verdict)}, {"facts", record_of(group.facts)}};
}

}  // namespace

Document compare_document(const std::vector<CheckedMachine>& machines) {
    const auto groups = groups_of(machines);
    Document document;
    const auto listed = mapped(groups, [&](const MachineGroup& group) { return add_group(document, group); });
    sort_findings(document.diagnosis.findings);
    Rows rows;
    const auto differences =
        mapped(differing_keys(groups), [&](const auto& key) { return add_difference(rows, groups, key); });
    document.fields = {{"groups", listed}, {"differences", differences}};
    document.gap();
    document.table(std::move(rows));
    if (differences.empty()) document.paragraph(say("snapshot.alike"));
    if (document.diagnosis.findings.empty()) return document;
    document.gap();
    document.paragraph(say("snapshot.see-check"));
    return document;
}

}  // namespace cudafit::report
