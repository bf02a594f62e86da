#include "core/logs/facts.hpp"

#include <re2/re2.h>

#include "core/base/strings.hpp"

namespace cudafit::logs {
namespace {

constexpr std::size_t most_values = 32;

struct ConditionTest {
    std::string_view name;
    std::string_view relation;
    std::string_view operand;
};

ConditionTest parse_test(std::string_view test) {
    if (test.starts_with('!')) return {test.substr(1), "!", {}};
    const auto start = test.find_first_of("<>=~");
    if (start == std::string_view::npos) return {test, {}, {}};
    const std::size_t length = test[start] != '~' && test.substr(start + 1).starts_with('=') ? 2 : 1;
    return {test.substr(0, start), test.substr(start, length), test.substr(start + length)};
}

std::vector<std::string_view> tests_of(std::string_view condition) {
    std::vector<std::string_view> tests;
    for (auto rest = trim(condition); !rest.empty(); rest = after(rest, ", ")) tests.push_back(before(rest, ", "));
    return tests;
}

}  // namespace

void Facts::add(const std::string& name, Fact fact) {
    auto& values = facts_[name];
    const auto same = std::ranges::find(values, fact.value, &Fact::value);
    if (same != values.end()) {
        if (same->trust <= fact.trust) return;
        values.erase(same);
    }
    const auto place = std::ranges::upper_bound(values, fact.trust, {}, &Fact::trust);
    values.insert(place, std::move(fact));
    if (values.size() > most_values) values.pop_back();
}

void Facts::set(const std::string& name, std::string value) {
    auto& values = facts_[name];
    values.resize(1);
    values.front().value = std::move(value);
}

const std::vector<Fact>& Facts::all(std::string_view name) const {
    static const std::vector<Fact> none;
    const auto found = facts_.find(name);
    return found == facts_.end() ? none : found->second;
}

std::string Facts::text(std::string_view name) const { return has(name) ? all(name).front().value : std::string(); }

std::vector<std::string> Facts::names_starting(std::string_view prefix) const {
    std::vector<std::string> names;
    for (auto next = facts_.lower_bound(prefix); next != facts_.end() && next->first.starts_with(prefix); ++next) {
        names.push_back(next->first);
    }
    return names;
}

bool Facts::pass(std::string_view text_of_test) const {
    const ConditionTest test = parse_test(text_of_test);
    if (test.relation == "!") return !has(test.name);
    if (test.relation.empty() || !has(test.name)) return has(test.name);
    if (test.relation == "~") {
        const RE2 pattern(std::string(test.operand), RE2::Latin1);
        return std::ranges::any_of(all(test.name),
                                   [&](const Fact& fact) { return RE2::PartialMatch(fact.value, pattern); });
    }
    const auto left = version(test.name);
    const auto right = has(test.operand) ? version(test.operand) : Version::parse(test.operand);
    if (!left || !right) return test.relation == "=" && text(test.name) == test.operand;
    return contains(test.relation, *left < *right ? "<" : (*left > *right ? ">" : "="));
}

bool Facts::satisfy(std::string_view condition) const {
    return std::ranges::all_of(tests_of(condition), [&](std::string_view test) { return pass(test); });
}

std::vector<std::string> names_in(std::string_view condition) {
    std::vector<std::string> names;
    for (const auto text : tests_of(condition)) names.emplace_back(parse_test(text).name);
    return names;
}

}  // namespace cudafit::logs
