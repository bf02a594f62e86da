#include "core/python/version_range.hpp"

#include "core/python/scanner.hpp"

namespace cudafit::python {
namespace {

// Of "1!2.3.post1", two.
std::size_t count_of_numbers(std::string_view version) {
    const auto numbers = Scanner{version.substr(version.find('!') + 1)}.take_while(
        [](char character) { return is_digit(character) || character == '.'; });
    return static_cast<std::size_t>(std::ranges::count(numbers, '.')) + (numbers.ends_with('.') ? 0 : 1);
}

bool is_prerelease(const PackageVersion& version) {
    return version.pre != PackageVersion::last || version.dev != PackageVersion::last;
}

// "<2.0" leaves out the pre-releases of 2.0.
bool is_below(const PackageVersion& candidate, const PackageVersion& bound) {
    const bool leads_to_it = candidate.release == bound.release && !is_prerelease(bound) &&
                             (bound.post.empty() || (candidate.pre == bound.pre && candidate.post == bound.post));
    return candidate < bound && !leads_to_it;
}

// ">2.0" leaves out the post-releases of 2.0.
bool is_above(const PackageVersion& candidate, const PackageVersion& bound) {
    const bool follows_it = candidate.release == bound.release && candidate.pre == bound.pre && bound.post.empty() &&
                            bound.dev == PackageVersion::last;
    return candidate > bound && !follows_it;
}

}  // namespace

std::optional<VersionRange::Clause> VersionRange::Clause::parse(std::string_view text) {
    Scanner scanner{trim(text)};
    const std::string_view relation = scanner.take_relation();
    if (relation.empty()) return std::nullopt;
    Clause clause{std::string(relation), lower(trim(scanner.rest))};
    if (clause.version.empty() || clause.version.find_first_of(" \t;)") != std::string::npos) return std::nullopt;
    if (relation == "===") return clause;

    const bool is_equality = relation == "==" || relation == "!=";
    const bool wildcard = clause.version.ends_with(".*");
    auto bound = PackageVersion::parse(clause.version.substr(0, clause.version.size() - (wildcard ? 2 : 0)));
    if (!bound || (!is_equality && (wildcard || !bound->local.empty()))) return std::nullopt;
    if (wildcard && *bound != PackageVersion{.release = bound->release}) return std::nullopt;
    if (clause.version.starts_with('v')) clause.version.erase(0, 1);
    if (wildcard || relation == "~=") clause.shared = count_of_numbers(clause.version) - (wildcard ? 0 : 1);
    if (relation == "~=" && clause.shared == 0) return std::nullopt;
    clause.bound = std::move(*bound);
    return clause;
}

bool VersionRange::Clause::allows(std::string_view text, const std::optional<PackageVersion>& candidate) const {
    if (relation == "===") return lower(text) == version;
    if (!candidate) return false;
    if (bound.local.empty() && !candidate->local.empty())
        return allows(text, PackageVersion{candidate->release, candidate->pre, candidate->post, candidate->dev});
    const bool same = shared == 0 ? *candidate == bound : candidate->series(shared) == bound.series(shared);
    switch (relation.front()) {
        case '=': return same;
        case '!': return !same;
        case '~': return same && *candidate >= bound;
        case '<': return relation.size() == 1 ? is_below(*candidate, bound) : *candidate <= bound;
        default: return relation.size() == 1 ? is_above(*candidate, bound) : *candidate >= bound;
    }
}

std::optional<VersionRange> VersionRange::parse(std::string_view text) {
    VersionRange range;
    for (; !text.empty(); text = after(text, ",")) {
        if (trim(before(text, ",")).empty()) continue;
        auto clause = Clause::parse(before(text, ","));
        if (!clause) return std::nullopt;
        range.clauses_.push_back(std::move(*clause));
    }
    return range;
}

VersionRange VersionRange::series(const Version& prefix) {
    return parse("==" + prefix.text() + ".*").value_or(VersionRange{});
}

bool VersionRange::allows(std::string_view version) const {
    if (clauses_.empty()) return true;
    const auto candidate = PackageVersion::parse(version);
    return std::ranges::all_of(clauses_, [&](const Clause& clause) { return clause.allows(version, candidate); });
}

VersionRange VersionRange::with(const VersionRange& other) const {
    VersionRange both = *this;
    for (const auto& clause : other.clauses_) {
        const auto is_same = [&](const Clause& own) {
            return own.relation == clause.relation && own.version == clause.version;
        };
        if (std::ranges::none_of(clauses_, is_same)) both.clauses_.push_back(clause);
    }
    return both;
}

VersionRange VersionRange::releases() const {
    VersionRange range;
    for (Clause clause : clauses_) {
        if (clause.relation == "!=" && !clause.bound.local.empty()) continue;
        clause.version = std::string(before(clause.version, "+"));
        clause.bound.local.clear();
        range.clauses_.push_back(std::move(clause));
    }
    return range;
}

std::string VersionRange::pinned() const {
    for (const auto& clause : clauses_) {
        if (clause.relation.starts_with("==") && clause.shared == 0) return std::string(before(clause.version, "+"));
    }
    return {};
}

std::string VersionRange::local() const {
    for (const auto& clause : clauses_) {
        if (clause.relation.starts_with("==") && contains(clause.version, "+"))
            return std::string(after(clause.version, "+"));
    }
    return {};
}

std::optional<Version> VersionRange::floor() const {
    std::optional<Version> highest;
    for (const auto& clause : clauses_) {
        if (!clause.relation.starts_with('<') && clause.relation != "!=") {
            highest = std::max(highest, Version::parse(clause.version));
        }
    }
    return highest;
}

std::string VersionRange::text() const {
    std::string text;
    for (const auto& clause : clauses_) text += (text.empty() ? "" : ",") + clause.relation + clause.version;
    return text;
}

}  // namespace cudafit::python
