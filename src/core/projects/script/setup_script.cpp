// The statements of a setup.py.
#include "core/projects/script/setup_script.hpp"

#include <utility>

#include "core/base/lists.hpp"
#include "core/projects/script/expressions.hpp"

namespace cudafit::projects {
namespace {

using CodeLines = std::span<const CodeLine>;
using Tokens = std::span<const Token>;

// Takes the first line off `lines`, with the block under it, and gives that block.
CodeLines take_block(CodeLines& lines) {
    std::size_t end = 1;
    while (end < lines.size() && lines[end].indent > lines.front().indent) ++end;
    const CodeLines block = lines.subspan(1, end - 1);
    lines = lines.subspan(end);
    return block;
}

bool starts_with_word(CodeLines lines, std::string_view word) { return !lines.empty() && lines[0].tokens[0].is(word); }

class ScriptFollower : public ScriptState {
public:
    // True if it surely ends the function or the script.
    bool follow(CodeLines lines) {
        if (depth >= deepest) return false;
        ++depth;
        bool ends = false;
        while (!lines.empty() && !ends && spend(1)) ends = follow_first(lines);
        --depth;
        return ends;
    }

    std::optional<Value> call(const std::string& name, const std::vector<Value>& arguments) override {
        const auto defined = functions_.find(name);
        if (defined == functions_.end() || !running_.insert(name).second) return std::nullopt;
        const auto [head, body] = defined->second;
        auto outer_variables = copy_of_variables();
        auto outer_results = std::exchange(results_, {});
        bind(head, arguments);
        follow(body);
        // Early returns are mostly for when something is missing.
        Value result = results_.empty() ? Value::none() : results_.back();
        if (!result.is_collection() && std::ranges::count(results_, result) != std::ssize(results_))
            result = Value::made_from(results_);
        if (result.truth() == false &&
            std::ranges::any_of(results_, [](const Value& other) { return other.truth() != false; }))
            result = Value::made_from(results_);
        if (!result.is_collection() && result.kind != Value::Kind::text && !result.truth() && result.files.empty())
            result.files = Value::made_from(arguments).files;
        variables = std::move(outer_variables);
        results_ = std::move(outer_results);
        running_.erase(name);
        return result;
    }

private:
    std::map<std::string, Value> copy_of_variables() {
        for (const auto& [name, value] : variables) spend(value.weight());
        return variables;
    }

    Value value_of(Tokens tokens) { return evaluate(tokens, *this); }

    // `head` is "(a, b=1)".
    void bind(Tokens head, const std::vector<Value>& arguments) {
        for (std::size_t place = 0; head.size() > 2 && spend(1); ++place) {
            const std::string& name = head[1].text;
            const Value* given = find_by(arguments, &Value::key, name);
            if (place < arguments.size() && arguments[place].key.empty()) given = &arguments[place];
            Value fallback;
            for (head = head.subspan(2); !head.empty() && !head[0].is(",");) {
                const bool has_fallback = head[0].is("=");
                head = head.subspan(1);
                if (has_fallback) fallback = evaluate(head, *this);
            }
            variables[name] = given != nullptr ? *given : fallback;
        }
    }

    // Follows `first` and `second`, as far as each may run, and merges what they leave.
    template <class First, class Second>
    bool follow_either(const Value& condition, First first, Second second) {
        if (const auto truth = condition.truth()) return *truth ? first() : second();
        ++doubts_;
        auto others = copy_of_variables();
        const bool first_ends = first();
        std::swap(others, variables);
        const bool second_ends = second();
        --doubts_;
        if (second_ends) variables = others;
        for (auto& [name, value] : others) {
            if (first_ends || second_ends) break;
            const auto [place, is_new] = variables.try_emplace(name, value);
            if (is_new || place->second == value || !spend(value.weight() * place->second.weight() / 16)) continue;
            place->second = merged(condition, std::move(value), place->second);
        }
        return first_ends && second_ends;
    }

    // From an `if`, `elif` or `else` to the end of its chain.
    bool follow_branches(CodeLines chain) {
        if (chain.empty() || depth >= deepest) return false;
        const Tokens head = chain[0].tokens;
        const CodeLines block = take_block(chain);
        ++depth;
        const bool ends = follow_either(
            head[0].is("else") ? Value::of(true) : value_of(head.subspan(1)), [&] { return follow(block); },
            [&] { return follow_branches(chain); });
        --depth;
        return ends;
    }

    void follow_loop(Tokens head, CodeLines block) {
        const auto in = std::ranges::find_if(head, [](const Token& token) { return token.is("in"); });
        const Value source = in == head.end() ? Value{} : value_of({in + 1, head.end()});
        for (const Token& name : Tokens(head.begin(), in).subspan(1)) variables[name.text] = Value::made_from({source});
        follow_either(
            {}, [&] { return follow(block); }, [] { return false; });
    }

    bool follow_first(CodeLines& lines) {
        const CodeLines start = lines;
        Tokens head = lines[0].tokens;
        const CodeLines block = take_block(lines);
        spend(block.size() / 16);
        if (head[0].is("if")) {
            while ((starts_with_word(lines, "elif") || starts_with_word(lines, "else")) &&
                   lines[0].indent == start[0].indent)
                take_block(lines);
            return follow_branches(start.first(start.size() - lines.size()));
        }
        if (head[0].is("def") && head.size() > 1) {
            functions_[head[1].text] = {head.subspan(2), block};
        } else if (head[0].is("for") || head[0].is("while")) {
            follow_loop(head, block);
        } else if (head[0].is("with")) {
            head = head.subspan(1);
            const Value opened = evaluate(head, *this);
            if (head.size() > 1 && head[0].is("as")) variables[head[1].text] = Value::made_from({opened});
            return follow(block);
        } else if (head[0].is("try") || head[0].is("finally") || head[0].is("else")) {
            return follow(block);
        } else if (!head[0].is("class") && !head[0].is("except")) {
            return follow_statement(head);
        }
        return false;
    }

    void note_import(Tokens tokens) {
        for (std::size_t place = 1; place < tokens.size() && doubts_ == 0; ++place) {
            if (place == 1 || (tokens[0].is("import") && tokens[place - 1].is(",")))
                found.imports.insert(tokens[place].text);
        }
    }

    // `tokens` follow the name of the variable, or of its item: "= 1", "+= [2]", ".append(3)".
    bool change(Value& target, Tokens tokens) {
        const auto is_method = [&](const char* name) {
            return tokens.size() > 3 && tokens[0].is(".") && tokens[1].is(name);
        };
        if (tokens.size() > 1 && (tokens[0].is("=") || tokens[0].is("+="))) {
            Value value = value_of(tokens.subspan(1));
            target = tokens[0].is("=") ? std::move(value) : combined(target, "+", std::move(value));
        } else if (is_method("append") || is_method("extend") || is_method("insert")) {
            Value added = value_of(tokens.subspan(is_method("insert") && tokens.size() > 5 ? 5 : 3));
            if (!is_method("extend")) added = {.kind = Value::Kind::list, .items = {added}};
            target = combined(target, "+", std::move(added));
        } else if (is_method("update") && target.kind == Value::Kind::dict) {
            const Value added = value_of(tokens.subspan(2));
            for (const Value& item : added.key.empty() ? added.items : std::vector{added}) target.set(item.key, item);
        } else {
            return false;
        }
        return true;
    }

    bool follow_statement(Tokens tokens) {
        const Token& first = tokens[0];
        if (first.is("import") || first.is("from")) {
            note_import(tokens);
            return false;
        }
        if (first.is("return") || first.is("yield"))
            results_.push_back(tokens.size() > 1 ? value_of(tokens.subspan(1)) : Value::none());
        if (first.is("return") || first.is("yield")) return first.is("return");
        const auto known = variables.find(first.text);
        Value target = known == variables.end() ? Value{} : known->second;
        spend(target.weight());
        Tokens rest = tokens.subspan(1);
        if (!rest.empty() && rest[0].is(":")) rest = {std::ranges::find(rest, "=", &Token::text), rest.end()};
        bool changed = false;
        if (target.kind == Value::Kind::dict && rest.size() > 3 && rest[0].is("[") &&
            rest[1].kind == Token::Kind::text) {
            const Value* old = target.find(rest[1].text);
            Value item = old == nullptr ? Value{} : *old;
            changed = change(item, rest.subspan(3));
            target.set(rest[1].text, std::move(item));
        } else {
            changed = change(target, rest);
        }
        if (changed) {
            variables[first.text] = std::move(target);
        } else {
            value_of(tokens);
        }
        return false;
    }

    std::map<std::string, std::pair<Tokens, CodeLines>> functions_;
    std::set<std::string> running_;
    std::vector<Value> results_;  // of the running function so far
    int doubts_ = 0;              // conditions around here that may not hold
};

}  // namespace

SetupScript follow_setup_script(std::string_view source) {
    const std::vector<CodeLine> lines = read_code_lines(source);
    ScriptFollower follower;
    follower.variables["__name__"] = {Value::Kind::text, "__main__"};
    follower.follow(lines);
    return std::move(follower.found);
}

}  // namespace cudafit::projects
