#include "core/projects/build_settings.hpp"

#include <re2/re2.h>

#include <array>

#include "core/base/lists.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/python/marker.hpp"

namespace cudafit::projects {
namespace {

using Reach = Statement::Reach;

// Group 1 is a comment. The other alternatives are strings, inside which comment marks and brackets do not count.
const RE2& comments_and_strings(Dialect dialect) {
    static const RE2 make(R"(\\#|(#(?:\\\n|.)*))");
    static const RE2 cmake(R"((#\[=*\[(?s:.*?)\]=*\]|#.*)|"(?:\\(?s:.)|[^"\\])*")");
    static const RE2 python(
        R"re((#.*)|"""(?s:.*?)"""|'''(?s:.*?)'''|"(?:\\(?s:.)|[^"\\\n])*"|'(?:\\(?s:.)|[^'\\\n])*')re");
    static const RE2 batch(R"(((?im)^[ \t]*@?(?:rem\b|::).*))");
    static const RE2 msbuild(R"((<!--(?s:.*?)-->))");
    static const RE2 others(R"re((<#(?s:.*?)#>|(?m:^|[ \t])#.*)|"[^"\n]*"|'[^'\n]*')re");
    switch (dialect) {
        case Dialect::make: return make;
        case Dialect::cmake: return cmake;
        case Dialect::python: return python;
        case Dialect::batch: return batch;
        case Dialect::msbuild: return msbuild;
        default: return others;
    }
}

// Two copies of a script with its offsets kept: one without comments, one without strings too.
struct BlankedScript {
    std::string code;
    std::string shape;
};

BlankedScript blank_out(const std::string& script, Dialect dialect) {
    BlankedScript blanked{script, script};
    std::array<re2::StringPiece, 2> match;
    std::size_t end = 0;
    while (comments_and_strings(dialect).Match(script, end, script.size(), RE2::UNANCHORED, match.data(), 2)) {
        const auto start = static_cast<std::size_t>(match[0].data() - script.data());
        end = start + match[0].size();
        const bool comment = !match[1].empty();
        for (std::size_t index = start; index < end; ++index) {
            if (comment && script[index] == '\n') continue;
            blanked.shape[index] = comment ? ' ' : '"';
            if (comment) blanked.code[index] = ' ';
        }
    }
    return blanked;
}

bool line_continues(std::string_view line, Dialect dialect) {
    if (dialect == Dialect::batch) return line.ends_with('^');
    return line.ends_with(dialect == Dialect::powershell ? '`' : '\\');
}

int brackets_opened(std::string_view line, Dialect dialect) {
    if (dialect != Dialect::cmake && dialect != Dialect::python) return 0;
    const auto count = [&](std::string_view marks) {
        return std::ranges::count_if(line, [&](char character) { return is_among(character, marks); });
    };
    return static_cast<int>(dialect == Dialect::cmake ? count("(") - count(")") : count("([{") - count(")]}"));
}

std::vector<Statement> split_statements(const BlankedScript& script, Dialect dialect) {
    std::vector<Statement> statements;
    std::size_t start = 0;
    int line_number = 1;
    int depth = 0;
    bool continued = false;
    for (std::size_t offset = 0, end = 0; offset < script.shape.size(); offset = end + 1) {
        end = std::min(script.shape.find('\n', offset), script.shape.size());
        const auto line = trim(std::string_view(script.shape).substr(offset, end - offset));
        depth = std::max(0, depth + brackets_opened(line, dialect));
        // A Dockerfile may have comment lines between continued ones.
        continued = line_continues(line, dialect) || (continued && line.empty() && dialect == Dialect::docker);
        if ((depth > 0 || continued) && end + 1 < script.shape.size()) continue;
        Statement statement{script.code.substr(start, end - start), line_number};
        line_number += 1 + static_cast<int>(std::ranges::count(statement.text, '\n'));
        start = end + 1;
        if (!trim(statement.text).empty()) statements.push_back(std::move(statement));
    }
    return statements;
}

// Only two kinds of condition are understood: "CUDA is wanted", and "the user named no architectures".
Reach reach_under(const std::string& condition) {
    static const RE2 plain_words(
        "(?i)(?:[^a-z0-9<>]|(?:if|ifeq|ifdef|ifndef|then|[01z]|on|true|and|or|not|is|in|none|defined|strip|os|environ|"
        "getenv|get|name|main|torch|cuda|gpu|nvcc|use|with|enable|have|force|found|available|home|cmake|compiler|"
        "architectures|arch|list)(?:[^a-z0-9<>]|$))*");
    static const RE2 negation(R"((?i)\bnot\b|ifndef|!|-z\b|is None|[=,]\s*["']?0["']?\s*[)\]:])");
    static const RE2 home_is_set(R"(\bis not None\b)");
    if (!RE2::FullMatch(condition, plain_words)) return Reach::conditional;
    std::string rest = condition;
    RE2::GlobalReplace(&rest, home_is_set, "");
    const bool negated = RE2::PartialMatch(rest, negation);
    if (contains(lower(condition), "arch")) return negated ? Reach::fallback : Reach::conditional;
    return negated ? Reach::conditional : Reach::always;
}

// Follows the conditional blocks that enclose each statement.
class Branches {
public:
    explicit Branches(Dialect dialect) : dialect_(dialect) {}

    // Nothing for a statement that opens, divides or closes a block.
    std::optional<Reach> enter(const std::string& text) {
        if (dialect_ == Dialect::msbuild) return follow_configurations(text);
        const bool by_indent =
            dialect_ == Dialect::python || dialect_ == Dialect::batch || dialect_ == Dialect::powershell;
        if (by_indent ? follow_indents(text) : follow_keywords(text)) return std::nullopt;
        if (after_jump_) return Reach::conditional;
        return blocks_.empty() ? Reach::always : blocks_.back().reach;
    }

private:
    struct Block {
        Reach reach;
        std::size_t indent;
    };

    void open(Reach reach, std::size_t indent = 0) {
        blocks_.push_back({blocks_.empty() ? reach : std::max(reach, blocks_.back().reach), indent});
    }

    // Projects keep stale settings in their Debug configurations, which few people build.
    Reach follow_configurations(const std::string& text) {
        if (contains(text, "<ItemDefinitionGroup") && contains(text, "'Debug|")) open(Reach::conditional);
        if (contains(text, "</ItemDefinitionGroup>")) blocks_.clear();
        return blocks_.empty() ? Reach::always : Reach::conditional;
    }

    bool follow_indents(const std::string& text) {
        static const RE2 opener(R"((?i)^[\s})@]*(if|elif|elseif|else|except|catch|switch|match|case)\b)");
        static const RE2 jump(R"((?i)\bif\b.*\bgoto\b)");
        const std::size_t indent = text.find_first_not_of(" \t");
        if (trim(text) == "{") return true;
        while (!blocks_.empty() && blocks_.back().indent >= indent) blocks_.pop_back();
        after_jump_ = after_jump_ || (dialect_ == Dialect::batch && RE2::PartialMatch(text, jump));
        std::string word;
        if (!RE2::PartialMatch(text, opener, &word)) return false;
        open(lower(word) == "if" ? reach_under(text) : Reach::conditional, indent);
        return true;
    }

    bool follow_keywords(const std::string& text) {
        static const RE2 opener(R"((?i)^\s*(?:if|ifn?eq|ifn?def|case)\b)");
        static const RE2 divider(R"((?i)^\s*(?:else|elseif|elif)\b)");
        static const RE2 closer(R"((?i)(?:^|[;\n])[\s\\]*(?:endif|fi|esac)(?:[\s;()]|$))");
        const bool opens = RE2::PartialMatch(text, opener);
        const bool divides = RE2::PartialMatch(text, divider);
        const bool closes = RE2::PartialMatch(text, closer);
        // In a Makefile, these are the shell's and end with their line.
        const bool in_recipe = dialect_ == Dialect::make && closes && !trim(text).starts_with("endif");
        if (in_recipe || dialect_ == Dialect::docker || dialect_ == Dialect::requirements) return closes;
        if (opens) open(reach_under(text));
        if (divides && !blocks_.empty()) blocks_.back().reach = Reach::conditional;
        if (closes && !blocks_.empty()) blocks_.pop_back();
        return opens || divides || closes;
    }

    Dialect dialect_;
    std::vector<Block> blocks_;
    bool after_jump_ = false;
};

// One that only keeps a requirement off macOS limits nothing. Within a longer line, its end cannot be told.
bool has_limiting_marker(const std::string& text) {
    static const RE2 start(R"(;\s*(\(?(?:sys_platform|platform_|python_|os_name|extra)(?s:.*)))");
    std::string marker;
    const auto holds_on = [&](const char* platform, const char* system) {
        return python::evaluate_marker(trim(marker), {{"sys_platform", platform}, {"platform_system", system}}) ==
               python::Truth::yes;
    };
    return RE2::PartialMatch(text, start, &marker) && !(holds_on("linux", "Linux") && holds_on("win32", "Windows"));
}

// What the statement says of itself: a condition or a look-up table within it, or a default value.
Reach own_reach(const std::string& text, Dialect dialect) {
    static const RE2 chooses(
        R"((?i)\bif\b|\]\s*(?:&&|\|\|)|VERSION_(?:LESS|GREATER|EQUAL)|[{,]\s*["']?(?:cu|cuda|sm)?_?\d[\d.]*["']?\s*:)");
    static const RE2 marker_key(R"(\bmarkers?\s*=)");
    static const RE2 is_default(R"(\?=|\bCACHE\b|setdefault|getenv|environ\.get|\$\{\w+:[-=]|^\s*ARG\b)");
    if (has_limiting_marker(text) || RE2::PartialMatch(text, marker_key)) return Reach::conditional;
    if (dialect != Dialect::msbuild && RE2::PartialMatch(text, chooses)) return Reach::conditional;
    return RE2::PartialMatch(text, is_default) && !contains(text, " FORCE") ? Reach::fallback : Reach::always;
}

bool only_talks(const std::string& text) {
    static const RE2 talk(
        R"re((?i)^\s*(?:@?echo\b|printf?\b|message\s*\(|raise\b|assert\b|warn|logg|write-|\$\((?:info|warning|error)|r?"""|r?'''))re");
    return RE2::PartialMatch(text, talk);
}

// The text of `cat <<END`, which is a usage message more often than not.
void drop_here_documents(std::vector<Statement>& statements) {
    static const RE2 opener(R"(\bcat\b.*<<-?\s*["']?([A-Za-z_]+))");
    std::string end;
    for (auto& statement : statements) {
        if (end.empty() && !RE2::PartialMatch(statement.text, opener, &end)) continue;
        if (trim(statement.text) == end) end.clear();
        statement.text.clear();
    }
}

}  // namespace

std::optional<Dialect> dialect_of(const std::string& path) {
    static const std::array<std::pair<RE2, Dialect>, 9> names{{
        {R"(dockerfile(?:[._-].*)?|.*\.dockerfile)", Dialect::docker},
        {R"(cmakelists\.txt|.*\.cmake)", Dialect::cmake},
        {R"((?:setup|build|install|compile|_?backend).*\.py|.*_(?:setup|build)\.py)", Dialect::python},
        {R"(.*\.(?:sh|bash|slurm))", Dialect::shell},
        {R"(.*\.(?:bat|cmd))", Dialect::batch},
        {R"(.*\.ps1)", Dialect::powershell},
        {R"(.*\.vcxproj)", Dialect::msbuild},
        {R"((?:gnu)?makefile(?:[._-].*)?|.*\.(?:mk|mak))", Dialect::make},
        {R"(.*(?:requirements|constraints).*\.(?:txt|in)|.*(?:env|conda).*\.ya?ml|pyproject\.toml)",
         Dialect::requirements},
    }};
    const std::string name = lower(file_name(path));
    if (name.ends_with(".md") || name.ends_with(".example") || name.ends_with(".bak")) return std::nullopt;
    if (name.ends_with(".txt") && file_name(parent_path(path)) == "requirements") return Dialect::requirements;
    const auto* named = find_first(names, [&](const auto& entry) { return RE2::FullMatch(name, entry.first); });
    return named == nullptr ? std::nullopt : std::optional(named->second);
}

std::vector<Statement> read_statements(std::string_view script, Dialect dialect) {
    const std::string text = replace_all(replace_all(script, "\r\n", "\n"), "\r", "\n");
    auto statements = split_statements(blank_out(text, dialect), dialect);
    if (dialect == Dialect::shell) drop_here_documents(statements);
    Branches branches(dialect);
    std::vector<Statement> kept;
    for (auto& statement : statements) {
        if (statement.text.empty()) continue;
        const auto enclosing = branches.enter(statement.text);
        if (only_talks(statement.text)) continue;
        statement.reach = std::max(enclosing.value_or(Reach::conditional), own_reach(statement.text, dialect));
        // What is returned has usually been chosen by the returns before it.
        if (trim(statement.text).starts_with("return ") && !kept.empty() && kept.back().is_conditional()) {
            statement.reach = Reach::conditional;
        }
        kept.push_back(std::move(statement));
    }
    return kept;
}

}  // namespace cudafit::projects
