#include "core/python/version_range.hpp"

#include <tuple>

#include "core/base/strings.hpp"

namespace cudafit::python {
namespace {

// What follows the numbers, as a rank (development < alpha < beta < candidate < final < post) and its own number.
std::pair<int, int> release_stage(std::string_view rest) {
    rest = before(rest, "+");
    const auto digits = std::ranges::find_if(rest, is_digit) - rest.begin();
    const int number = Version::parse(rest.substr(static_cast<std::size_t>(digits))).value_or(Version{}).major();
    if (contains(rest, "post")) return {1, number};
    if (contains(rest, "dev")) return {-4, number};
    if (contains(rest, "rc")) return {-1, number};
    if (contains(rest, "b")) return {-2, number};
    return {contains(rest, "a") ? -3 : 0, number};
}

Version numbers_of(std::string_view version) { return Version::parse(version).value_or(Version{}); }

bool is_version_text(std::string_view version) {
    return Version::parse(version) && std::ranges::all_of(version, [](char character) {
               return is_digit(character) || is_letter(character) || is_among(character, std::string_view(".+*_-"));
           });
}

}  // namespace

std::strong_ordering compare_releases(std::string_view left, std::string_view right) {
    const Version left_numbers = numbers_of(left);
    const Version right_numbers = numbers_of(right);
    if (left_numbers != right_numbers) return left_numbers <=> right_numbers;
    return release_stage(left.substr(left_numbers.text().size())) <=>
           release_stage(right.substr(right_numbers.text().size()));
}

std::optional<VersionRange> VersionRange::parse(std::string_view text) {
    VersionRange range;
    for (const auto& piece : split(lower(trim(text)), ',')) {
        const std::string_view clause = trim(piece);
        if (clause.empty()) continue;
        const auto length = std::min(clause.find_first_not_of("<>=!~"), clause.size());
        std::string relation(clause.substr(0, length));
        std::string_view version = trim(clause.substr(length));
        if (version.starts_with('v')) version.remove_prefix(1);
        if (relation == "===") relation = "==";
        const bool known =
            is_among(relation, std::initializer_list<const char*>{"==", "!=", "<", "<=", ">", ">=", "~="});
        if (!known || !is_version_text(version)) return std::nullopt;
        range.clauses_.push_back({relation, std::string(version)});
    }
    return range;
}

VersionRange VersionRange::series(const Version& prefix) {
    VersionRange range;
    range.clauses_.push_back({"==", prefix.text() + ".*"});
    return range;
}

bool VersionRange::Clause::allows(std::string_view candidate) const {
    if (version.ends_with('*') && (relation == "==" || relation == "!=")) {
        return numbers_of(candidate).starts_with(numbers_of(version)) == (relation == "==");
    }
    const auto order = compare_releases(candidate, version);
    if (relation == "==") return std::is_eq(order);
    if (relation == "!=") return std::is_neq(order);
    if (relation == "<") return std::is_lt(order);
    if (relation == "<=") return std::is_lteq(order);
    if (relation == ">") return std::is_gt(order);
    if (relation == ">=") return std::is_gteq(order);
    const Version given = numbers_of(version);
    return std::is_gteq(order) &&
           numbers_of(candidate).starts_with(given.first(std::max<std::size_t>(given.size(), 2) - 1));
}

bool VersionRange::allows(std::string_view version) const {
    return std::ranges::all_of(clauses_, [&](const Clause& clause) { return clause.allows(version); });
}

VersionRange VersionRange::with(const VersionRange& other) const {
    VersionRange both = *this;
    for (const auto& clause : other.clauses_) {
        const bool repeated = std::ranges::any_of(clauses_, [&](const Clause& own) {
            return std::tie(own.relation, own.version) == std::tie(clause.relation, clause.version);
        });
        if (!repeated) both.clauses_.push_back(clause);
    }
    return both;
}

std::string VersionRange::pinned() const {
    for (const auto& clause : clauses_) {
        if (clause.relation == "==" && !contains(clause.version, "*")) return std::string(before(clause.version, "+"));
    }
    return {};
}

std::string VersionRange::local() const {
    for (const auto& clause : clauses_) {
        if (clause.relation == "==" && contains(clause.version, "+")) return std::string(after(clause.version, "+"));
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
    std::vector<std::string> pieces;
    pieces.reserve(clauses_.size());
    for (const auto& clause : clauses_) pieces.push_back(clause.relation + clause.version);
    return join(pieces, ",");
}

}  // namespace cudafit::python
