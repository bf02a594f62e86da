#include "core/report/comparison.hpp"

#include <array>
#include <utility>

#include "core/base/display.hpp"
#include "core/base/strings.hpp"
#include "core/check/checks.hpp"
#include "core/check/diagnose.hpp"
#include "core/compat/toolkit.hpp"
#include "core/report/findings_json.hpp"
#include "core/report/stack_python.hpp"

namespace cudafit::report {
namespace {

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

std::vector<ComparedFact> machine_facts(const Snapshot& snapshot) {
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

std::vector<ComparedFact> compared_facts(const Snapshot& snapshot, const Diagnosis& diagnosis) {
    std::vector<ComparedFact> facts = machine_facts(snapshot);
    if (const PythonEnvironment* environment = snapshot.main_environment()) {
        facts.push_back({"python", environment->version ? environment->version->first(2).text() : ""});
        const auto shown = packages_to_show(*environment, diagnosis);
        for (const auto& package : environment->packages) {
            if (is_among(&package, shown) || package.name.starts_with("nvidia-"))
                facts.push_back({"package:" + package.name, package.version});
        }
    }
    for (const std::string name :
         {"CUDA_VISIBLE_DEVICES", "CUDA_FORCE_PTX_JIT", "CUDA_LAUNCH_BLOCKING", "TORCH_CUDA_ARCH_LIST"}) {
        if (const auto value = value_of(snapshot.software.variables, name))
            facts.push_back({"variable:" + name, '"' + *value + '"'});
    }
    std::vector<std::string> problems;
    for (const auto& finding : diagnosis.findings) {
        if (finding.severity != Severity::note) add_once(problems, name_of(finding.id));
    }
    facts.push_back({"problems", join(problems, ", ")});
    std::erase_if(facts, [](const ComparedFact& fact) { return fact.value.empty(); });
    return facts;
}

std::string fact_value(const MachineGroup& group, const std::string& key) {
    const auto fact = std::ranges::find(group.facts, key, &ComparedFact::key);
    return fact == group.facts.end() ? "" : fact->value;
}

// Bottom up, as in `check`.
std::vector<std::string> differing_keys(const std::vector<MachineGroup>& groups) {
    std::vector<std::string> keys;
    for (const auto& group : groups) {
        for (const auto& fact : group.facts) {
            const auto differs = [&](const MachineGroup& other) { return fact_value(other, fact.key) != fact.value; };
            if (std::ranges::any_of(groups, differs)) add_once(keys, fact.key);
        }
    }
    constexpr std::array<std::string_view, 11> order{"system",   "glibc",  "gpu",     "driver",   "toolkit", "cudnn",
                                                     "compiler", "python", "package", "variable", "problems"};
    std::ranges::stable_sort(keys, {},
                             [&](const std::string& key) { return std::ranges::find(order, before(key, ":")); });
    return keys;
}

std::string group_letter(std::size_t index) {
    constexpr std::size_t letters = 26;
    const std::string letter(1, static_cast<char>('A' + index % letters));
    return index < letters ? letter : letter + std::to_string(index / letters);
}

// One line for each value of a fact, with the groups that have it.
void add_difference_rows(const Page& page, const std::vector<MachineGroup>& groups, const std::string& key,
                         std::vector<std::vector<std::string>>& rows) {
    std::string label = contains(key, ":") ? printable(after(key, ":")) : page.say("check." + key);
    std::vector<std::string> values;
    for (const auto& group : groups) add_once(values, fact_value(group, key));
    for (const auto& value : values) {
        std::vector<std::string> letters;
        for (std::size_t index = 0; index < groups.size(); ++index) {
            if (fact_value(groups[index], key) == value) letters.push_back(group_letter(index));
        }
        rows.push_back({std::exchange(label, ""), join(letters, " "),
                        value.empty() ? page.say("snapshot.none") : printable(value)});
    }
}

}  // namespace

void add_to_groups(std::vector<MachineGroup>& groups, const std::string& name, const Snapshot& snapshot) {
    Diagnosis diagnosis = check::diagnose(snapshot);
    auto facts = compared_facts(snapshot, diagnosis);
    auto group = std::ranges::find(groups, facts, &MachineGroup::facts);
    if (group == groups.end()) group = groups.insert(group, {{}, std::move(facts), std::move(diagnosis)});
    group->names.push_back(name);
}

Diagnosis joint_diagnosis(const std::vector<MachineGroup>& groups) {
    Diagnosis joint;
    for (const auto& group : groups) {
        joint.undecided = joint.undecided || group.diagnosis.undecided;
        for (Finding finding : group.diagnosis.findings) {
            finding.evidence.push_back(Evidence::note({"snapshot.on-machines", {{"names", group.names}}}));
            if (finding.severity != Severity::note) joint.findings.push_back(std::move(finding));
        }
    }
    sort_findings(joint.findings);
    return joint;
}

void write_comparison(Page& page, const std::vector<MachineGroup>& groups) {
    constexpr std::array tones{Tone::good, Tone::bad, Tone::unknown};
    for (std::size_t index = 0; index < groups.size(); ++index) {
        const Tone tone = tones.at(static_cast<std::size_t>(groups[index].diagnosis.verdict()));
        page.paragraph(printable(join(groups[index].names, ", ")),
                       page.paint(group_letter(index), Tone::strong) + " " + page.mark(tone) + " ");
    }
    page.gap();
    std::vector<std::vector<std::string>> rows;
    for (const auto& key : differing_keys(groups)) add_difference_rows(page, groups, key, rows);
    page.table(rows);
    if (rows.empty()) page.paragraph(page.say("snapshot.alike"));
    if (joint_diagnosis(groups).findings.empty()) return;
    page.gap();
    page.paragraph(page.say("snapshot.see-check"));
}

Json comparison_json(const std::vector<MachineGroup>& groups, const Style& style) {
    Json json = diagnosis_json(joint_diagnosis(groups), style);
    json["groups"] = Json::array();
    json["differences"] = Json::array();
    for (const auto& group : groups) {
        Json facts = Json::object();
        for (const auto& fact : group.facts) facts[fact.key] = fact.value;
        json["groups"].push_back({{"machines", group.names},
                                  {"verdict", diagnosis_json(group.diagnosis, style)["verdict"]},
                                  {"facts", facts}});
    }
    for (const auto& key : differing_keys(groups)) {
        Json values = Json::array();
        for (const auto& group : groups)
            values.push_back(fact_value(group, key).empty() ? Json() : Json(fact_value(group, key)));
        json["differences"].push_back({{"fact", key}, {"values", values}});
    }
    return json;
}

}  // namespace cudafit::report
