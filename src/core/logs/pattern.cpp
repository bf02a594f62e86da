#include "core/logs/pattern.hpp"

#include <utility>

#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/catalog/table.hpp"

namespace cudafit::logs {
namespace {

using Alternatives = std::vector<std::string>;

// The length of the escape, character class or shorthand at the start of `rest`; 1 for anything else.
std::size_t token_length(std::string_view rest) {
    if (rest.starts_with('\\')) return std::min(rest.size(), std::size_t{rest.starts_with("\\x") ? 4U : 2U});
    if (!rest.starts_with('[') && !rest.starts_with('{')) return 1;
    const char closing = rest.front() == '[' ? ']' : '}';
    std::size_t end = 1;
    while (end < rest.size() && rest[end] != closing) end += rest[end] == '\\' ? 2 : 1;
    return std::min(end + 1, rest.size());
}

std::string_view take_token(std::string_view& rest) {
    const auto token = rest.substr(0, token_length(rest));
    rest.remove_prefix(token.size());
    return token;
}

bool take_quantifier(std::string_view& rest, bool& optional) {
    const bool counted = rest.size() > 1 && rest.front() == '{' && is_digit(rest[1]);
    if (!counted && (rest.empty() || !is_among(rest.front(), std::string_view("?*+")))) return false;
    const auto token = take_token(rest);
    optional = token == "?" || token == "*" || token.starts_with("{0");
    if (rest.starts_with('?')) rest.remove_prefix(1);
    return true;
}

std::size_t shortest_of(const Alternatives& texts) {
    return texts.empty() ? 0 : std::ranges::min(texts, {}, &std::string::size).size();
}

Alternatives required_by_choice(std::string_view& rest);

// `rest` starts after the opening bracket.
Alternatives required_by_group(std::string_view& rest) {
    if (rest.starts_with('?')) rest = after(rest, rest.starts_with("?P") ? ">" : ":");
    Alternatives texts = required_by_choice(rest);
    take_token(rest);
    return texts;
}

const catalog::Row* shorthand_named(std::string_view token) {
    static const catalog::Table& shorthands = catalog::table("logs/shorthands");
    return token.starts_with('{') ? shorthands.find("name", token) : nullptr;
}

// Worked out once, as hundreds of patterns use the same few. No shorthand uses another.
const Alternatives& required_by_shorthand(const catalog::Row& shorthand) {
    static const catalog::Table& all = catalog::table("logs/shorthands");
    static const auto required = mapped(all, [](const catalog::Row& row) { return required_texts(row["regex"]); });
    return required.at(static_cast<std::size_t>(&shorthand - &*all.begin()));
}

// What each of a sequence's runs of plain characters and each of its groups requires.
std::vector<Alternatives> parts_of_sequence(std::string_view& rest) {
    std::vector<Alternatives> parts;
    std::string run;
    const auto offer = [&](Alternatives texts) {
        if (shortest_of(texts) > 1) parts.push_back(std::move(texts));
    };
    while (!rest.empty() && rest.front() != '|' && rest.front() != ')') {
        const auto token = take_token(rest);
        Alternatives group = token == "(" ? required_by_group(rest) : Alternatives{};
        if (const auto* shorthand = shorthand_named(token)) group = required_by_shorthand(*shorthand);
        bool optional = false;
        const bool repeated = take_quantifier(rest, optional);
        if (token == " ") continue;
        const bool escaped = token.size() == 2 && token.front() == '\\' && !is_letter(token.back());
        const bool plain = escaped || (token.size() == 1 && !is_among(token.front(), std::string_view("(.^$")));
        if (plain && !optional) run += lower(token.substr(token.size() - 1));
        if (!plain || repeated) offer({std::exchange(run, {})});
        if (!optional) offer(std::move(group));
    }
    offer({run});
    return parts;
}

// The most telling of a sequence's parts.
Alternatives required_by_sequence(std::string_view& rest) {
    auto parts = parts_of_sequence(rest);
    const auto best = std::ranges::max_element(parts, {}, shortest_of);
    return best != parts.end() && shortest_of(*best) >= shortest_required_text ? std::move(*best) : Alternatives{};
}

Alternatives required_by_choice(std::string_view& rest) {
    Alternatives texts;
    bool all_known = true;
    while (true) {
        const Alternatives branch = required_by_sequence(rest);
        all_known = all_known && !branch.empty();
        texts.insert(texts.end(), branch.begin(), branch.end());
        if (!rest.starts_with('|')) return all_known ? texts : Alternatives{};
        rest.remove_prefix(1);
    }
}

}  // namespace

std::string to_regex(std::string_view pattern) {
    std::string regex = "(?m)";
    while (!pattern.empty()) {
        const auto token = take_token(pattern);
        if (const auto* shorthand = shorthand_named(token)) {
            regex += "(?:" + shorthand->text("regex") + ")";
        } else {
            regex += token == " " ? "(?:\\s*)" : token;
        }
    }
    return regex;
}

std::vector<std::string> required_texts(std::string_view pattern) { return required_by_choice(pattern); }

std::vector<std::vector<std::string>> required_parts(std::string_view pattern) {
    auto parts = parts_of_sequence(pattern);
    if (!pattern.empty()) parts.clear();
    return parts;
}

}  // namespace cudafit::logs
