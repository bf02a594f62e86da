#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/builds.hpp"
#include "core/catalog/gpus.hpp"
#include "core/catalog/table.hpp"
#include "core/catalog/toolkits.hpp"
#include "core/compat/machine.hpp"
#include "core/explain/symptoms.hpp"

namespace cudafit::explain {
namespace {

const catalog::Row* reason_row(std::string_view name) { return catalog::table("logs/reasons").find("reason", name); }

// The limits that sentences quote, from the tables: those of the GPU in question, or of all if it is unknown.
std::vector<Argument> sentence_arguments(const logs::Facts& facts) {
    const auto* wanted = catalog::architecture_of(wanted_capability(facts).value_or(Capability{}));
    std::vector<Message> first;
    std::vector<Message> last;
    for (const auto& known : catalog::architectures()) {
        const auto toolkit = [&](const Version& cuda) {
            return Message{"explain.toolkit-for", {{"cuda", cuda}, {"capability", known.capability.text()}}};
        };
        if (wanted ? &known == wanted : !known.tegra && !known.last_toolkit)
            first.push_back(toolkit(known.first_toolkit));
        if (known.last_toolkit && (wanted && wanted->last_toolkit ? &known == wanted : !known.tegra))
            last.push_back(toolkit(*known.last_toolkit));
    }
    std::vector<Message> floors;
    for (const auto& cuda : catalog::cuda_versions()) {
        if (cuda.version.minor() > 0 || !cuda.linux_floor) continue;
        floors.push_back(
            {"explain.driver-for", {{"cuda", cuda.version.major()}, {"driver", cuda.linux_floor->major()}}});
    }
    const auto gpu = Capability::parse(facts.text("gpu_cc"));
    return {{"gpu", gpu ? compat::gpu_label({.capability = gpu}) : Message{"explain.this-gpu"}},
            {"first_toolkits", first},
            {"last_toolkits", last},
            {"driver_floors", floors},
            {"tensorflow", facts.has("uses-tensorflow") ? catalog::last_tensorflow_for_windows() : Version{}}};
}

Layer layer_named(std::string_view name) {
    if (name == "gpu") return Layer::gpu;
    if (name == "driver") return Layer::driver;
    if (name == "toolkit") return Layer::toolkit;
    return name == "program" ? Layer::program : Layer::python;
}

// The value of the first of these facts that is known; the last entry stands for itself.
std::string reason_subject(const catalog::Row& row, const logs::Facts& facts) {
    const auto names = row.list("subject", ' ');
    const auto known = std::ranges::find_if(names, [&](const auto& name) { return !facts.text(name).empty(); });
    if (names.empty()) return {};
    return known >= names.end() - 1 ? names.back() : facts.text(*known);
}

// Commands are divided by " ; ". One that names an unknown {fact} is left out.
std::vector<Action> reason_steps(std::string_view commands, const logs::Facts& facts) {
    std::vector<Action> steps;
    for (; !commands.empty(); commands = after(commands, " ; ")) {
        auto words = split_words(before(commands, " ; "));
        bool whole = true;
        for (auto& word : words) {
            if (!contains(word, "{")) continue;
            const std::string name(before(after(word, "{"), "}"));
            whole = whole && !facts.text(name).empty();
            word = replace_all(word, std::string("{").append(name).append("}"), facts.text(name));
        }
        if (!whole || words.empty()) continue;
        if (words.front() == "unset" && words.size() == 2) {
            steps.push_back(ChangeVariable::unset(words.at(1)));
        } else if (words.front() == "set" && words.size() == 3) {
            steps.push_back(ChangeVariable::set(words.at(1), words.at(2)));
        } else {
            steps.push_back(Manual::run(std::move(words)));
        }
    }
    return steps;
}

}  // namespace

Message sentence_for(const std::string& reason, const logs::Facts& facts) {
    const std::string topic = contains(reason, "/") ? "reasons." : "findings.";
    return {topic + replace_all(reason, "/", "--"), sentence_arguments(facts)};
}

std::optional<Finding> finding_for_reason(const std::string& reason, const logs::Facts& facts) {
    const auto* row = reason_row(reason);
    if (row == nullptr) return std::nullopt;
    const Judgement judgement{.reason = reason};
    Finding finding{.id = finding_named(judgement.id()).value(),
                    .severity = judgement.is_harmless() ? Severity::note : Severity::error,
                    .layer = layer_named((*row)["layer"]),
                    .subject = reason_subject(*row, facts),
                    .message = sentence_for(reason, facts)};
    if (judgement.is_harmless()) return finding;
    const bool on_other_system = facts.has("windows") && !facts.has("wsl") && !(*row)["windows"].empty();
    const auto commands = (*row)[on_other_system ? "windows" : "commands"];
    finding.fixes.push_back(
        {.summary = {"reasons." + replace_all(reason, "/", "--") + "-fix", finding.message.arguments},
         .actions = reason_steps(commands == "-" ? "" : commands, facts)});
    return finding;
}

Evidence quoted_line(const logs::Fact& fact) {
    return Evidence::found({"explain.line", {{"number", fact.line_number}, {"text", fact.line}}});
}

std::vector<Evidence> lines_showing(const Judgement& judgement, const logs::Facts& facts) {
    constexpr std::size_t most_lines = 5;
    auto names = logs::names_in(judgement.condition);
    if (const auto* symptom = judgement.symptom) {
        const auto own = symptom->when.empty() ? std::vector{symptom->name} : logs::names_in(symptom->when);
        names.insert(names.begin(), own.begin(), own.end());
    }
    if (const auto* row = reason_row(judgement.reason)) append(names, row->list("shows", ' '));
    std::vector<Evidence> evidence;
    for (const auto& name : names) {
        if (!facts.has(name) || evidence.size() == most_lines) continue;
        const logs::Fact& fact = facts.all(name).front();
        const bool shown = std::ranges::any_of(evidence, [&](const Evidence& earlier) {
            return earlier.text.argument("number") == std::to_string(fact.line_number) ||
                   contains(earlier.text.argument("text"), fact.line);
        });
        if (!fact.line.empty() && !shown) evidence.push_back(quoted_line(fact));
    }
    return evidence;
}

std::vector<Finding> undecided_findings(const Judgement& judgement, const logs::Facts& facts) {
    const logs::Signature& symptom = *judgement.symptom;
    Finding lead{.id = FindingId::undecided,
                 .severity = Severity::warning,
                 .message = Message{"explain.undecided"},
                 .evidence = lines_showing(judgement, facts)};
    if (!symptom.hint.empty()) lead.evidence.push_back(Evidence::note(Message{"explain." + symptom.hint}));
    const bool own_command = symptom.settle.starts_with("cudafit");
    lead.evidence.push_back(
        Evidence::needs({own_command ? "explain.settle-by-us" : "explain.settle", {{"command", symptom.settle}}}));
    std::vector<Finding> findings{std::move(lead)};
    for (const auto& cause : symptom.causes) {
        findings.push_back(
            {.id = finding_named(cause).value(),
             .severity = Severity::note,
             .message = {"explain.candidate", {{"place", findings.size()}, {"cause", sentence_for(cause, facts)}}}});
    }
    return findings;
}

}  // namespace cudafit::explain
