#include "core/python/marker.hpp"

#include <array>

#include "core/python/requirement.hpp"
#include "core/python/scanner.hpp"

namespace cudafit::python {
namespace {

constexpr int deepest_marker = 200;

constexpr std::array version_variables{"python_version", "python_full_version", "implementation_version",
                                       "platform_release"};
constexpr std::array text_variables{"os_name",
                                    "sys_platform",
                                    "platform_system",
                                    "platform_version",
                                    "platform_machine",
                                    "platform_python_implementation",
                                    "extra",
                                    "implementation_name",
                                    "extras",
                                    "dependency_groups"};

// As PEP 345 wrote them.
constexpr std::array dotted_variables{"os.name", "sys.platform", "platform.version", "platform.machine",
                                      "platform.python_implementation"};

Truth truth_of(bool holds) { return holds ? Truth::yes : Truth::no; }

Truth compare_texts(const std::string& left, const std::string& relation, const std::string& right, bool as_versions) {
    if (const auto clause = as_versions ? VersionRange::Clause::parse(relation + right) : std::nullopt)
        return truth_of(clause->allows(left, PackageVersion::parse(left)));
    if (relation.ends_with("in")) return truth_of(contains(right, left) == (relation == "in"));
    if (relation == "~=" || relation == "===") return Truth::unknown;
    // Texts have no order.
    return truth_of(relation.size() == 2 && (left == right) != (relation == "!="));
}

// Reads and evaluates in one pass.
class MarkerReader {
public:
    MarkerReader(std::string_view marker, const MarkerFacts& facts) : text_{marker}, facts_(facts) {}

    std::optional<Truth> read() {
        const Truth truth = any_of_alternatives(0);
        return valid_ && text_.past_blanks().rest.empty() ? std::optional(truth) : std::nullopt;
    }

private:
    struct Operand {
        std::string text;
        bool is_variable = false;
    };

    Truth any_of_alternatives(int depth) {
        Truth truth = all_of_terms(depth);
        while (take_word("or")) truth = std::max(truth, all_of_terms(depth));
        return truth;
    }

    Truth all_of_terms(int depth) {
        Truth truth = term(depth);
        while (take_word("and")) truth = std::min(truth, term(depth));
        return truth;
    }

    Truth term(int depth) {
        if (depth < deepest_marker && text_.past_blanks().take("(")) {
            const Truth truth = any_of_alternatives(depth + 1);
            valid_ &= text_.past_blanks().take(")");
            return truth;
        }
        const Operand left = operand();
        std::string relation(text_.past_blanks().take_relation());
        if (relation.empty()) {
            relation = take_word("not") ? "not in" : "in";
            valid_ &= take_word("in");
        }
        const Operand right = operand();
        return left.is_variable == right.is_variable ? Truth::unknown : compare(left, relation, right);
    }

    Truth compare(const Operand& left, const std::string& relation, const Operand& right) const {
        const auto fact = facts_.find((left.is_variable ? left : right).text);
        if (fact == facts_.end()) return Truth::unknown;
        const std::string& name = fact->first;
        std::string literal = (left.is_variable ? right : left).text;
        if (name == "extra") literal = normal_package_name(literal);
        const auto with = [&](const std::string& value) {
            return compare_texts(left.is_variable ? value : literal, relation, left.is_variable ? literal : value,
                                 is_among(name, version_variables));
        };
        const bool has_patch = name == "python_full_version" || name == "implementation_version";
        if (!has_patch || std::ranges::count(fact->second, '.') > 1) return with(fact->second);
        if (relation.ends_with("in")) return Truth::unknown;
        // The answer can change only at the patch release that the marker names.
        const std::int64_t named = Version::parse(trim(literal)).value_or(Version{}).patch();
        const auto at = [&](std::int64_t patch) { return with(fact->second + "." + std::to_string(patch)); };
        return at(0) == at(named) && at(0) == at(named + 1) ? at(0) : Truth::unknown;
    }

    Operand operand() {
        for (const std::string_view quote : {"'", "\""}) {
            if (!text_.past_blanks().take(quote)) continue;
            const auto literal = text_.take_while([&](char character) { return character != quote.front(); });
            valid_ &= text_.take(quote);
            return {std::string(literal)};
        }
        std::string name(text_.take_while(is_name_character));
        if (is_among(name, dotted_variables)) name = replace_all(name, ".", "_");
        if (name == "python_implementation") name = "platform_python_implementation";
        valid_ &= is_among(name, version_variables) || is_among(name, text_variables);
        return {name, true};
    }

    bool take_word(std::string_view word) {
        return Scanner(text_.past_blanks()).take_while(is_name_character) == word && text_.take(word);
    }

    Scanner text_;
    const MarkerFacts& facts_;
    bool valid_ = true;
};

}  // namespace

std::optional<Truth> evaluate_marker(std::string_view marker, const MarkerFacts& facts) {
    return marker.empty() ? Truth::yes : MarkerReader(marker, facts).read();
}

}  // namespace cudafit::python
