#include "core/projects/script/expressions.hpp"

#include <array>
#include <utility>

#include "core/base/lists.hpp"
#include "core/base/strings.hpp"

namespace cudafit::projects {
namespace {

// A comprehension that makes a dict of a list of requirements has their names for its keys.
Value looked_up(const Value& collection, const std::vector<Value>& index) {
    Value made = Value::made_from({collection});
    if (collection.kind != Value::Kind::dict || index.size() != 1 || index[0].kind != Value::Kind::text) return made;
    const std::string* line = find_first(made.listed, [&](const std::string& text) {
        return text.substr(0, text.find_first_of("[!=<>~ @;")) == index[0].text;
    });
    return line == nullptr ? made : Value{.kind = Value::Kind::text, .text = *line, .line = index[0].line};
}

Value subscripted(const Value& value, const std::vector<Value>& index) {
    if (value.text == "sys.version_info" && !index.empty() && index[0].kind == Value::Kind::unknown) return value;
    const Value* item = index.size() == 1 && value.kind == Value::Kind::dict ? value.find(index[0].text) : nullptr;
    return item != nullptr ? *item : looked_up(value, index);
}

class ExpressionReader {
public:
    ExpressionReader(std::span<const Token>& tokens, ScriptState& state) : rest_(tokens), state_(state) {}

    Value expression() {
        if (state_.depth >= ScriptState::deepest || !state_.spend(1)) return {};
        ++state_.depth;
        Value value = operation(0);
        if (take("if")) {
            const Value condition = operation(0);
            Value other = take("else") ? expression() : Value{};
            state_.spend(value.weight() * other.items.size() / 16);
            value = merged(condition, std::move(value), std::move(other));
        }
        --state_.depth;
        return value;
    }

private:
    using Kind = Value::Kind;

    bool at(std::string_view word, std::size_t ahead = 0) const {
        return ahead < rest_.size() && rest_[ahead].is(word);
    }
    const Token& next() {
        const Token& token = rest_.front();
        rest_ = rest_.subspan(1);
        return token;
    }
    bool take(std::string_view word) { return at(word) && next().is(word); }

    // Empty if no sign of that level stands here.
    std::string take_sign(std::size_t level) {
        static const std::array<std::vector<std::string>, 5> levels{
            {{"or"}, {"and"}, {"==", "!=", "<", ">", "<=", ">=", "in", "is"}, {"+", "-", "|"}, {"/", "*", "%"}}};
        if (level == 2 && at("in", 1) && take("not")) return "not " + next().text;
        for (const std::string& sign : levels.at(level)) {
            if (take(sign)) return sign == "is" && take("not") ? "is not" : sign;
        }
        return {};
    }

    Value operation(std::size_t level) {
        if (level == 5) return with_trailers();
        bool negates = false;
        while (level == 2 && take("not")) negates = !negates;
        Value value = operation(level + 1);
        for (std::string sign; state_.spend(value.weight()) && !(sign = take_sign(level)).empty();)
            value = combined(std::move(value), sign, operation(level + 1));
        return negates ? negated(value) : value;
    }

    // Up to the closing bracket. A comprehension is one unknown item.
    std::vector<Value> items_until(std::string_view closing) {
        std::vector<Value> items;
        bool is_understood = true;
        while (!rest_.empty() && state_.spend(1) && !take(closing)) {
            const std::size_t left = rest_.size();
            const bool spreads = take("*") || take("**");
            std::string key = at("=", 1) ? next().text : "";
            take("=");
            Value item = expression();
            if (closing == "}" && take(":")) key = std::exchange(item, expression()).text;
            item.key = key;
            append(items, spreads && item.is_collection() ? std::move(item.items) : std::vector{std::move(item)});
            if (take(",") || at(closing)) continue;
            is_understood = false;
            if (!take("for") && !rest_.empty() && rest_.size() == left) next();
            while (!rest_.empty() && rest_[0].kind == Token::Kind::word && (at("in", 1) || at(",", 1)))
                rest_ = rest_.subspan(2);
        }
        return is_understood ? items : std::vector{Value::made_from(items)};
    }

    Value text_from(const Token& first) {
        Value value{.kind = Kind::text, .text = first.text, .line = first.line};
        bool is_known = first.kind == Token::Kind::text;
        while (!rest_.empty() && (rest_[0].kind == Token::Kind::text || rest_[0].kind == Token::Kind::formatted)) {
            is_known &= rest_[0].kind == Token::Kind::text;
            value.text += next().text;
        }
        state_.found.names_cuda_source |= value.text.ends_with(".cu");
        return is_known ? value : Value{};
    }

    Value atom() {
        if (take("[")) return {.kind = Kind::list, .items = items_until("]")};
        if (take("{")) return {.kind = Kind::dict, .items = items_until("}")};
        if (take("(")) {
            const auto start = rest_;
            auto items = items_until(")");
            const std::size_t length = start.size() - rest_.size();
            const bool is_tuple = items.size() != 1 || (length > 1 && start[length - 2].is(","));
            return is_tuple ? Value{.kind = Kind::list, .items = std::move(items)} : items.front();
        }
        if (rest_.empty() || rest_[0].kind == Token::Kind::sign) return {};
        const Token& token = next();
        if (token.kind != Token::Kind::word) return text_from(token);
        if (token.is("lambda")) {
            while (!rest_.empty() && !next().is(":")) state_.spend(1);
            return Value::made_from({expression()});
        }
        if (token.is("None") || token.is("True") || token.is("False") || is_digit(token.text.front()))
            return {Kind::word, token.text};
        state_.found.names.insert(token.text);
        const auto known = state_.variables.find(token.text);
        return known != state_.variables.end() && state_.spend(known->second.weight())
                   ? known->second
                   : Value{Kind::symbol, token.text};
    }

    Value call(const Value& owner, const std::string& name) {
        const Value arguments{.kind = Kind::dict, .items = items_until(")")};
        if (const Value* optional = arguments.find("optional"); optional != nullptr && name.ends_with("Extension"))
            state_.found.has_optional_extension |= optional->truth() == true;
        if (auto own = owner.kind == Kind::word ? state_.call(name, arguments.items) : std::nullopt) return *own;
        if (name == "setup") state_.found.arguments = arguments;
        return called(owner, name, arguments.items);
    }

    Value with_trailers() {
        Value value = atom();
        while (state_.spend(value.weight())) {
            if (take("(")) {
                value = call(Value::none(), value.kind == Kind::symbol ? value.text : "");
            } else if (take("[")) {
                value = subscripted(value, items_until("]"));
            } else if (rest_.size() > 1 && take(".")) {
                const std::string& name = next().text;
                state_.found.names.insert(name);
                if (take("(")) {
                    value = call(value, name);
                } else {
                    value = value.kind == Kind::symbol ? Value{Kind::symbol, value.text + "." + name}
                                                       : Value::made_from({value});
                }
            } else {
                break;
            }
        }
        return value;
    }

    std::span<const Token>& rest_;
    ScriptState& state_;
};

}  // namespace

Value evaluate(std::span<const Token>& tokens, ScriptState& state) {
    return ExpressionReader(tokens, state).expression();
}

}  // namespace cudafit::projects
