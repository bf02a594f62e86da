#include "core/compat/settings.hpp"

#include <re2/re2.h>

#include <array>
#include <map>

#include "core/base/lists.hpp"
#include "core/base/strings.hpp"

namespace cudafit::compat {
namespace {

using catalog::VariableRule;

// A value is bytes, in any encoding.
bool value_matches(const std::string& text, const std::string& pattern) {
    RE2::Options options(RE2::Latin1);
    options.set_dot_nl(true);
    options.set_log_errors(false);
    return RE2::FullMatch(text, RE2(pattern, options));
}

bool condition_holds(const std::string& condition, const PythonEnvironment& environment, const Variables& variables) {
    if (condition.starts_with('$')) return !value_of(variables, condition.substr(1)).value_or("").empty();
    return environment.packages_complete &&
           catalog::PackageFilter{{condition.substr(1)}}.find_in(environment) == nullptr;
}

// Without its variable.
std::optional<Reading> reader_of(const VariableRule& rule, const PythonEnvironment& environment) {
    if (is_among("python", rule.reader.names)) {
        // An embedded Python ignores its variables.
        const bool reads = environment.version && environment.kind != PythonEnvironment::Kind::portable &&
                           rule.reader.versions.allows(*environment.version);
        return reads ? std::optional(Reading{&rule, "python", environment.version->text()}) : std::nullopt;
    }
    const Package* package = rule.reader.find_in(environment);
    if (package == nullptr || (rule.effect == VariableRule::Effect::fails_on_gpu && package->gpu_build == false))
        return std::nullopt;
    return Reading{&rule, package->name, package->version};
}

// The variable that is read for `name`; empty if none is set.
std::string variable_read_for(const std::string& name, const PythonEnvironment& environment,
                              const Variables& variables) {
    if (variables.contains(name)) return name;
    for (const VariableRule& rule : catalog::variable_rules()) {
        if (rule.effect != VariableRule::Effect::alias || rule.instead != name) continue;
        for (const std::string& other : rule.variables) {
            if (variables.contains(other) && reader_of(rule, environment)) return other;
        }
    }
    return {};
}

std::vector<std::string> options_in(const std::string& value) {
    std::vector<std::string> options(1);
    bool in_brackets = false;
    for (const char character : value) {
        if (character == '[' || character == ']') in_brackets = character == '[';
        if (character == ',' && !in_brackets) {
            options.emplace_back();
        } else if (character != ' ') {
            options.back() += character;
        }
    }
    if (trim(options.back()).empty()) options.pop_back();
    return options;
}

// XLA takes a value that does not start with a flag for the name of a file.
std::vector<std::string> flags_in(const std::string& value) {
    if (!value.empty() && !trim(value).starts_with('-')) return {value};
    auto words = split_words(value);
    words.erase(std::ranges::find_if(words, [](const auto& word) { return !word.starts_with('-'); }), words.end());
    return words;
}

// Without what quoting in cmd, CRLF files and Chinese input methods leave in a value.
std::string without_stray_marks(std::string_view value) {
    constexpr std::array<std::pair<const char*, const char*>, 9> marks{
        {{"\"", ""}, {"'", ""}, {"“", ""}, {"”", ""}, {"‘", ""}, {"’", ""}, {"，", ","}, {"：", ":"}, {"；", ";"}}};
    std::string text(value);
    for (const auto& [mark, plain] : marks) text = replace_all(text, mark, plain);
    return std::string(trim(text));
}

// What the writer of an item may have meant, the likeliest first.
std::vector<std::string> likely_meanings(const std::string& item, const VariableRule& rule) {
    const std::string clean = without_stray_marks(item);
    std::vector<std::string> meanings{rule.instead, clean, lower(clean), upper(clean)};
    std::string option = lower(replace_all(replace_all(clean, "=", ":"), ";", ","));
    option = replace_all(replace_all(option, ":true", ":True"), ":false", ":False");
    meanings.push_back(option);
    if (option.ends_with(":1") || option.ends_with(":0"))
        meanings.push_back(std::string(before(option, ":")) + (option.ends_with('1') ? ":True" : ":False"));
    append(meanings, {join(split_words(replace_all(replace_all(clean, ",", " "), ";", " ")), ";"),
                      join(split_words(replace_all(clean, ",", " ")), ",")});
    if (lower(clean) == "true" || lower(clean) == "false") meanings.emplace_back(lower(clean) == "true" ? "1" : "0");
    for (const std::string& example : rule.examples) {
        if (example.size() > 3 && is_letter(example[0]) && edit_distance(lower(example), option) <= 2)
            meanings.push_back(example);
    }
    std::erase(meanings, "");
    return meanings;
}

// All that is said of one variable.
class VariableJudge {
public:
    VariableJudge(const PythonEnvironment& environment, std::vector<Reading> readings)
        : environment_(environment), readings_(std::move(readings)) {
        std::ranges::stable_sort(readings_, {}, [](const Reading& reading) { return reading.rule->effect; });
    }

    std::optional<Objection> objection_to(const std::string& value) const {
        for (const Reading& reading : readings_) {
            for (const std::string& item : items_of(value, reading.rule->items)) {
                if (objects(reading, item)) return Objection{reading, item};
            }
        }
        return std::nullopt;
    }

    std::optional<std::string> corrected(const std::string& value, const VariableRule& rule) const {
        // What is right as it stands, and only unwanted, has no slip to mend.
        if (rule.effect == VariableRule::Effect::cpu || rule.effect == VariableRule::Effect::off) return std::nullopt;
        const bool flags = rule.items == VariableRule::Items::flags;
        // Only the value as it stands was looked for in the files.
        if (!flags && !rule.look_in.empty()) return std::nullopt;
        std::vector<std::string> kept;
        for (const std::string& item : flags ? split_words(without_outer_quotes(value)) : items_of(value, rule.items)) {
            auto meanings = flags ? std::vector<std::string>{} : likely_meanings(item, rule);
            meanings.insert(meanings.begin(), item);
            const auto* right = find_first(meanings, [&](const std::string& one) { return !objection_to(one); });
            if (right != nullptr && !right->empty()) kept.push_back(*right);
        }
        std::string whole = join(kept, flags ? " " : ",");
        return whole.empty() || objection_to(whole) ? std::nullopt : std::optional(std::move(whole));
    }

private:
    static std::string without_outer_quotes(const std::string& value) {
        return value.starts_with('"') || value.starts_with('\'') ? without_stray_marks(value) : value;
    }

    bool objects(const Reading& reading, const std::string& item) const {
        const VariableRule& rule = *reading.rule;
        if (!rule.look_in.empty()) {
            return std::ranges::any_of(environment_.runtime_tools.unknown_settings, [&](const UnknownSetting& unknown) {
                return unknown.package == reading.package && unknown.version == reading.version &&
                       unknown.variable == reading.variable && unknown.item == item;
            });
        }
        return value_matches(item, rule.about) && (rule.accepted.empty() || !value_matches(item, accepted_by(rule)));
    }

    std::string accepted_by(const VariableRule& rule) const {
        if (!contains(rule.accepted, "{module}")) return rule.accepted;
        std::vector<std::string> modules;
        for (const Package& package : environment_.packages) {
            modules.push_back(RE2::QuoteMeta(replace_all(package.name, "-", "_")));
            for (const std::string& name : package.modules) modules.push_back(RE2::QuoteMeta(name));
        }
        return replace_all(rule.accepted, "{module}", "(?:" + join(modules, "|") + ")");
    }

    const PythonEnvironment& environment_;
    std::vector<Reading> readings_;
};

}  // namespace

std::vector<Reading> readings_of(const PythonEnvironment& environment, const Variables& variables) {
    std::vector<Reading> readings;
    const auto holds = [&](const std::string& condition) { return condition_holds(condition, environment, variables); };
    for (const VariableRule& rule : catalog::variable_rules()) {
        if (rule.effect == VariableRule::Effect::alias) continue;
        for (const std::string& name : rule.variables) {
            const std::string variable = variable_read_for(name, environment, variables);
            auto reading = variable.empty() ? std::nullopt : reader_of(rule, environment);
            if (!reading || !std::ranges::all_of(rule.conditions, holds)) continue;
            reading->variable = variable;
            readings.push_back(std::move(*reading));
        }
    }
    return readings;
}

std::vector<std::string> items_of(const std::string& value, VariableRule::Items items) {
    if (items == VariableRule::Items::commas) return split(value, ',');
    if (items == VariableRule::Items::options) return options_in(value);
    return items == VariableRule::Items::flags ? flags_in(value) : std::vector{value};
}

std::vector<Objection> judge_variables(const PythonEnvironment& environment, const Variables& variables) {
    std::map<std::string, std::vector<Reading>> by_variable;
    for (const Reading& reading : readings_of(environment, variables)) by_variable[reading.variable].push_back(reading);
    std::vector<Objection> objections;
    for (const auto& [name, readings] : by_variable) {
        const VariableJudge judge(environment, readings);
        if (auto objection = judge.objection_to(variables.at(name))) {
            objection->corrected = judge.corrected(variables.at(name), *objection->reading.rule);
            objections.push_back(std::move(*objection));
        }
    }
    return objections;
}

}  // namespace cudafit::compat
