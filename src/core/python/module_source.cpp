#include "core/python/module_source.hpp"

#include <array>
#include <optional>
#include <utility>

#include "core/base/lists.hpp"
#include "core/base/strings.hpp"

namespace cudafit::python {
namespace {

constexpr bool continues_identifier(char character) {
    return is_letter(character) || is_digit(character) || character == '_' || (character & 0x80) != 0;
}

bool starts_with_keyword(std::string_view text, std::string_view keyword) {
    return text.starts_with(keyword) && (text.size() == keyword.size() || !continues_identifier(text[keyword.size()]));
}

struct Statement {
    std::string_view text;  // a logical line, with its comments
    std::size_t indent = 0;
    std::size_t offset = 0;
};

class StatementReader {
public:
    explicit StatementReader(std::string_view text) : text_(text), at_(text.starts_with("\xEF\xBB\xBF") ? 3 : 0) {}

    std::optional<Statement> next() {
        while (at_ < text_.size()) {
            const std::size_t line = at_;
            while (at_ < text_.size() && (text_[at_] == ' ' || text_[at_] == '\t')) ++at_;
            const std::size_t start = at_;
            skip_statement();
            if (start < text_.size() && text_[start] != '#' && text_[start] != '\n' && text_[start] != '\r')
                return Statement{text_.substr(start, at_ - start), start - line, start};
        }
        return std::nullopt;
    }

    bool unfinished() const { return unfinished_; }

private:
    void skip_statement() {
        static constexpr auto matters = [] {
            std::array<bool, 256> table{};
            for (const unsigned char character : std::string_view("\n#\"'()[]{}\\")) table[character] = true;
            return table;
        }();
        int depth = 0;
        while (at_ < text_.size()) {
            const char character = text_[at_++];
            if (!matters[static_cast<unsigned char>(character)]) continue;
            if (character == '\n' && depth <= 0) return;
            if (character == '#') at_ = std::min(text_.find('\n', at_), text_.size());
            if (character == '"' || character == '\'') skip_string(character);
            if (character == '\\') skip_escaped();
            if (character == '(' || character == '[' || character == '{') ++depth;
            if (character == ')' || character == ']' || character == '}') --depth;
        }
        unfinished_ = unfinished_ || depth > 0;
    }

    void skip_escaped() { at_ = std::min(at_ + (text_.substr(at_, 2) == "\r\n" ? 2 : 1), text_.size()); }

    void skip_string(char quote) {
        const auto two_follow = [&] {
            return at_ + 1 < text_.size() && text_[at_] == quote && text_[at_ + 1] == quote;
        };
        const bool triple = two_follow();
        at_ += triple ? 2 : 0;
        while (at_ < text_.size()) {
            const char character = text_[at_];
            if (character == '\n' && !triple) return;
            ++at_;
            if (character == '\\') skip_escaped();
            if (character != quote || (triple && !two_follow())) continue;
            at_ += triple ? 2 : 0;
            return;
        }
        unfinished_ = true;
    }

    std::string_view text_;
    std::size_t at_;
    bool unfinished_ = false;
};

// An import statement holds no string, so that its comments and brackets can simply go.
std::string plain_import(std::string_view statement) {
    std::string plain;
    for (const auto line : split_lines(statement)) (plain += before(line, "#")) += ' ';
    std::ranges::replace_if(
        plain,
        [](char character) {
            return contains("()\\\t", {&character, 1});
        },
        ' ');
    return std::string(before(plain, ";"));
}

std::vector<std::string> listed_names(std::string_view list) {
    std::vector<std::string> names;
    for (const std::string& item : split(list, ',')) {
        const auto name = before(trim(item), " ");
        if (!name.empty() && name != "*") names.emplace_back(name);
    }
    return names;
}

void add_imports(const Statement& statement, std::vector<Import>& imports) {
    if (starts_with_keyword(statement.text, "import")) {
        for (std::string& module : listed_names(after(plain_import(statement.text), "import")))
            imports.push_back({.module = std::move(module), .offset = statement.offset});
    } else if (statement.text.starts_with("__import__(")) {
        const auto argument = after(statement.text, "(");
        if (argument.starts_with('"') || argument.starts_with('\''))
            imports.push_back(
                {.module = std::string(before(argument.substr(1), argument.substr(0, 1))), .offset = statement.offset});
    } else if (starts_with_keyword(statement.text, "from")) {
        const std::string plain = plain_import(statement.text);
        if (!contains(plain, " import ")) return;
        const auto module = trim(before(after(plain, "from"), " import "));
        const std::size_t level = std::min(module.find_first_not_of('.'), module.size());
        imports.push_back({static_cast<int>(level), std::string(module.substr(level)),
                           listed_names(after(plain, " import ")), statement.offset});
    }
}

// Follows the blocks of the top level, and the statements that stand directly in them.
class ImportCollector {
public:
    explicit ImportCollector(std::string_view holding) : holding_(holding) {}

    void take(const Statement& statement) {
        if (statement.indent == 0) return take_top_level(statement);
        if (block_indent_ == 0) block_indent_ = statement.indent;
        if (statement.indent != block_indent_) return;
        if (block_ == Block::runs) add_imports(statement, certain_);
        if (block_ == Block::attempt) add_imports(statement, attempted_);
        raises_ = starts_with_keyword(statement.text, "raise");
    }

    std::vector<Import> finish() {
        take_top_level({});
        return std::move(certain_);
    }

private:
    enum class Block { other, runs, passed_over, attempt, handler };

    std::optional<bool> outcome_of(std::string_view condition) const {
        const bool negated = condition.starts_with("not ");
        if (negated) condition = after(condition, "not ");
        if (condition == "TYPE_CHECKING" || condition == "typing.TYPE_CHECKING") return negated;
        return !condition.empty() && condition == holding_ ? std::optional(!negated) : std::nullopt;
    }

    void take_top_level(const Statement& statement) {
        const std::string_view text = statement.text;
        if (block_ == Block::handler && !raises_) attempted_.clear();
        const bool handles = starts_with_keyword(text, "except");
        if (!handles) append(certain_, std::exchange(attempted_, {}));
        const auto outcome = outcome_of(text.starts_with("if ") ? trim(before(after(text, "if "), ":")) : "");
        if (handles) {
            block_ = Block::handler;
        } else if (starts_with_keyword(text, "try")) {
            block_ = Block::attempt;
        } else if (outcome) {
            block_ = *outcome ? Block::runs : Block::passed_over;
        } else {
            block_ = block_ == Block::passed_over && starts_with_keyword(text, "else") ? Block::runs : Block::other;
        }
        block_indent_ = 0;
        raises_ = false;
        add_imports(statement, certain_);
    }

    std::string_view holding_;
    std::vector<Import> certain_;
    std::vector<Import> attempted_;
    Block block_ = Block::other;
    std::size_t block_indent_ = 0;
    bool raises_ = false;  // the block's last statement so far
};

bool has_identifier(std::string_view text, std::string_view name) {
    for (auto at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
        const std::size_t end = at + name.size();
        if ((at == 0 || !continues_identifier(text[at - 1])) &&
            (end == text.size() || !continues_identifier(text[end])))
            return true;
    }
    return false;
}

bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, [&](std::string_view part) { return contains(text, part); });
}

}  // namespace

ModuleSource read_module_source(std::string_view text, std::string_view holding) {
    StatementReader reader(text);
    ImportCollector collector(holding);
    while (const auto statement = reader.next()) collector.take(*statement);
    return {collector.finish(), reader.unfinished()};
}

Defines defines(std::string_view text, std::string_view name) {
    if (name.starts_with("__") || has_identifier(text, name)) return Defines::possibly;
    // Hugging Face's packages import their parts on first use, from a list of all their names.
    if (has_any(text, {"\n_import_structure = {\n", "\n_SUBMOD_ATTRS = {\n"}) &&
        !contains(text, "define_import_structure"))
        return Defines::no;
    // protobuf's generated modules make their classes from a serialised description, and some put another in their
    // place.
    if (has_any(text, {"import *", "import*", "BuildTopDescriptorsAndMessages", "sys.modules[__name__] ="}))
        return Defines::possibly;
    const bool makes_names = has_any(text, {"\ndef __getattr__", "\n__getattr__", "globals()", "locals()", "vars()",
                                            "sys.modules", "exec(", "global_enum", "_convert_", "__name__)"});
    return makes_names ? Defines::unlikely : Defines::no;
}

bool changes_import_search(std::string_view text) {
    return changes_top_level_search(text) || has_any(text, {"__path__", "declare_namespace"});
}

bool changes_top_level_search(std::string_view text) {
    return has_any(text, {"sys.path.", "sys.path =", "sys.path[", "meta_path", "sys.modules[", "sys.modules.setdefault",
                          "sys.modules.update", "addsitedir"});
}

}  // namespace cudafit::python
