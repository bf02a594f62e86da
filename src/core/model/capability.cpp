#include "core/model/capability.hpp"

#include "core/base/strings.hpp"

namespace cudafit {
namespace {

bool drop_suffix(std::string& text, std::string_view suffix) {
    if (!text.ends_with(suffix)) return false;
    text.resize(text.size() - suffix.size());
    return true;
}

void add_targets_of(std::string word, std::vector<Target>& targets) {
    const bool also_ptx = drop_suffix(word, "+ptx");
    const bool only_ptx = drop_suffix(word, "-virtual") || word.starts_with("compute_");
    drop_suffix(word, "-real");
    const char suffix = drop_suffix(word, "a") ? 'a' : (drop_suffix(word, "f") ? 'f' : '\0');
    const auto capability = Capability::parse(word);
    if (!capability) return;
    if (!only_ptx) add_once(targets, {CodeKind::cubin, *capability, suffix});
    if (only_ptx || also_ptx) add_once(targets, {CodeKind::ptx, *capability, suffix});
}

}  // namespace

std::optional<Capability> Capability::parse(std::string_view text) {
    std::string digits = lower(trim(text));
    for (const std::string_view prefix : {"sm_", "sm", "compute_"}) {
        if (digits.starts_with(prefix)) digits.erase(0, prefix.size());
    }
    if (digits.size() >= 3 && digits[digits.size() - 2] == '.') digits.erase(digits.size() - 2, 1);
    const auto number = parse_integer(digits);
    if (!number || *number < 10 || *number >= 200) return std::nullopt;
    return from_number(static_cast<int>(*number));
}

std::string Target::arch() const { return std::to_string(capability.number()) + std::string(suffix ? 1 : 0, suffix); }

std::string Target::text() const { return (kind == CodeKind::ptx ? "compute_" : "sm_") + arch(); }

std::vector<Target> parse_targets(std::string_view list) {
    std::string spaced = lower(list);
    std::ranges::replace_if(
        spaced, [](char character) { return is_among(character, std::string_view(";,'\"[]()=")); }, ' ');
    std::vector<Target> targets;
    for (auto& word : split_words(spaced)) add_targets_of(std::move(word), targets);
    return targets;
}

}  // namespace cudafit
