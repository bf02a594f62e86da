#include "apply/resolving/uv_complaints.hpp"

#include <re2/re2.h>

#include "core/base/lists.hpp"
#include "core/base/strings.hpp"

namespace cudafit::apply {
namespace {

constexpr std::size_t longest_conflict = 600;

// Its reasons on one line, without markers, extras, and the lists of versions that follow "one of".
std::string plain_reasons(const std::string& complaint) {
    static const RE2 list(R"((?:(?:one|all) of|are available):\s*\n(?:[\s│]+([\w.-]+)\S*(?:, ?\S+)*\s*\n)+)");
    static const RE2 noise(R"(\{[^}]*\}|\[[\w,-]*\]|[│╰─▶×]|cause:)");
    std::string text(before(after(complaint, "dependencies"), "hint:"));
    RE2::GlobalReplace(&text, noise, "");
    RE2::GlobalReplace(&text, list, R"(\1 )");
    text = join(split_words(text), " ");
    return text.starts_with(": ") ? text.substr(2) : text;
}

bool is_prose(const std::string& word) {
    static const auto words = split_words("python the all any that and requirements your you it one only");
    return is_among(word, words);
}

}  // namespace

std::optional<ResolvedRelease> source_it_would_build(const std::string& complaint) {
    static const RE2 build(R"(Failed to (?:download and )?build `([\w.-]+)==([^`]+)`)");
    ResolvedRelease source;
    return RE2::PartialMatch(complaint, build, &source.name, &source.version) ? std::optional(source) : std::nullopt;
}

std::optional<solve::Resolution> conflict_told_by(const std::string& complaint) {
    if (!contains(complaint, "No solution found when resolving dependencies")) return std::nullopt;
    const std::string reasons = plain_reasons(complaint);
    solve::Resolution resolution{.conflict = reasons.size() > longest_conflict
                                                 ? reasons.substr(0, reasons.rfind(' ', longest_conflict)) + " ..."
                                                 : reasons};
    if (resolution.conflict.empty()) resolution.conflict = trim(complaint);
    static const RE2 word(R"(([A-Za-z0-9][\w.-]*\w|\w)((?:(?:===?|[<>!~]=|[<>])[\w.*+!]*[\w*](?:, ?)?)*))");
    static const RE2 verb(
        R"(^ (?:depends? on|has no|have no|was not found|was yanked|cannot be used|requires Python))");
    std::string name;
    std::string versions;
    std::string earlier;
    bool in_dependencies = false;
    for (re2::StringPiece rest(reasons); RE2::FindAndConsume(&rest, word, &name, &versions);) {
        const bool is_depended_on = earlier == "on" || (in_dependencies && earlier == "and");
        const bool is_named = !versions.empty() || earlier == "on" || earlier == "require" || earlier == "of" ||
                              RE2::PartialMatch(rest, verb);
        earlier = name;
        in_dependencies = is_depended_on || (in_dependencies && name == "and");
        while (versions.ends_with(',') || versions.ends_with(' ')) versions.pop_back();
        const auto requirement = python::parse_requirement(name + versions);
        if (!is_named || !requirement || is_prose(requirement->name)) continue;
        // "A and B depends on C" begins a new reason.
        const bool as_dependency = is_depended_on && !rest.starts_with(" depends");
        const auto is_same = [&](const solve::Resolution::Mention& mention) {
            return mention.requirement.text() == requirement->text() && mention.as_dependency == as_dependency;
        };
        if (std::ranges::none_of(resolution.mentions, is_same))
            resolution.mentions.push_back({*requirement, as_dependency});
    }
    return resolution;
}

}  // namespace cudafit::apply
