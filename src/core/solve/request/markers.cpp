#include "core/solve/request/markers.hpp"

#include <map>

#include "core/base/strings.hpp"
#include "core/python/version_range.hpp"

namespace cudafit::solve {
namespace {

// Strings keep their opening quote, which tells them from names.
std::vector<std::string> marker_tokens(std::string_view text) {
    std::vector<std::string> tokens;
    while (!(text = trim(text)).empty()) {
        const char first = text.front();
        const bool quoted = first == '"' || first == '\'';
        std::size_t length = text.find_first_of(" \t()<>=!~\"'");
        if (quoted) length = text.find(first, 1);
        if (length == 0) length = first == '(' || first == ')' ? 1 : text.find_first_not_of("<>=!~");
        tokens.push_back(quoted ? "'" + std::string(text.substr(1, length - 1)) : std::string(text.substr(0, length)));
        text = length >= text.size() ? "" : text.substr(length + (quoted ? 1 : 0));
    }
    return tokens;
}

class MarkerReader {
public:
    MarkerReader(std::string_view marker, std::map<std::string, std::string> facts)
        : tokens_(marker_tokens(marker)), facts_(std::move(facts)) {}

    bool any_of_alternatives() {
        bool holds = all_of_terms();
        while (take_if("or")) holds |= all_of_terms();
        return holds;
    }

private:
    bool all_of_terms() {
        bool holds = term();
        while (take_if("and")) holds &= term();
        return holds;
    }

    bool term() {
        if (take_if("(")) {
            const bool holds = any_of_alternatives();
            take_if(")");
            return holds;
        }
        const auto left = value();
        const bool negated = take_if("not");
        const std::string relation = take();
        const auto right = value();
        if (!left || !right) return true;
        if (relation == "in") return contains(*right, *left) != negated;
        const auto range = python::VersionRange::parse(relation + *right);
        if (range && Version::parse(*left)) return range->allows(*left);
        return (left == right) == (relation == "==");
    }

    std::optional<std::string> value() {
        const std::string token = take();
        if (token.starts_with('\'')) return token.substr(1);
        const auto fact = facts_.find(token);
        return fact == facts_.end() ? std::nullopt : std::optional(fact->second);
    }

    std::string take() { return next_ < tokens_.size() ? tokens_[next_++] : ""; }

    bool take_if(std::string_view token) {
        const bool found = next_ < tokens_.size() && tokens_[next_] == token;
        next_ += found ? 1 : 0;
        return found;
    }

    std::vector<std::string> tokens_;
    std::map<std::string, std::string> facts_;
    std::size_t next_ = 0;
};

}  // namespace

bool marker_holds(std::string_view marker, const System& system, const Version& python) {
    const bool windows = system.is_windows();
    const std::string machine = system.architecture.empty() ? "x86_64" : system.architecture;
    return MarkerReader(marker, {{"sys_platform", windows ? "win32" : "linux"},
                                 {"platform_system", windows ? "Windows" : "Linux"},
                                 {"os_name", windows ? "nt" : "posix"},
                                 {"platform_machine", windows ? "AMD64" : machine},
                                 {"python_version", python.first(2).text()},
                                 {"python_full_version", python.first(3).text()}})
        .any_of_alternatives();
}

}  // namespace cudafit::solve
