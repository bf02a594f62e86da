#include "core/projects/script/value.hpp"

#include <map>

#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "core/projects/formats/manifest.hpp"

namespace cudafit::projects {
namespace {

using Kind = Value::Kind;

std::string marker_variable(const Value& value) {
    static const std::map<std::string, std::string> variables{{"sys.platform", "sys_platform"},
                                                              {"os.name", "os_name"},
                                                              {"platform.system", "platform_system"},
                                                              {"platform.machine", "platform_machine"},
                                                              {"sys.version_info", "python_version"}};
    const auto found = variables.find(value.text);
    return value.kind == Kind::symbol && found != variables.end() ? found->second : "";
}

Value marker_of(const std::string& variable, const std::string& relation, const std::string& literal) {
    static const std::map<std::string, std::string> opposites{{"==", "!="}, {"!=", "=="}, {"<", ">="},
                                                              {">=", "<"},  {">", "<="},  {"<=", ">"}};
    if (!opposites.contains(relation)) return {};
    const auto with = [&](const std::string& sign) { return variable + " " + sign + " '" + literal + "'"; };
    return {Kind::marker, with(relation), with(opposites.at(relation))};
}

Value joined_conditions(const Value& left, bool is_and, const Value& right) {
    if (const auto truth = left.truth()) return *truth == is_and ? right : left;
    if (const auto truth = right.truth(); truth && right.kind == Kind::word) return *truth == is_and ? left : right;
    if (left.kind != Kind::marker || right.kind != Kind::marker) return Value::made_from({left, right});
    if (is_and) return {Kind::marker, both_markers(left.text, right.text), left.opposite + " or " + right.opposite};
    return {Kind::marker, left.text + " or " + right.text, both_markers(left.opposite, right.opposite)};
}

Value is_member(const Value& item, const Value& whole) {
    // A plain install sets no variable and passes no option of the script's own.
    if (whole.kind == Kind::symbol && (whole.text == "os.environ" || whole.text == "sys.argv")) return Value::of(false);
    if (item.kind == Kind::text && whole.kind == Kind::text) return Value::of(contains(whole.text, item.text));
    if (whole.kind != Kind::list || whole.items.size() > 20) return {};
    Value any = Value::of(false);
    for (const Value& member : whole.items)
        any = joined_conditions(any, false, member.doubtful ? Value{} : combined(item, "==", member));
    return any;
}

Value compared(const Value& left, const std::string& sign, const Value& right) {
    const std::string variable = marker_variable(left);
    if (variable == "python_version" && right.kind == Kind::list && !right.items.empty())
        return marker_of(variable, sign,
                         right.items[0].text + "." + (right.items.size() > 1 ? right.items[1].text : "0"));
    if (!variable.empty() && right.kind == Kind::text) return marker_of(variable, sign, right.text);
    const auto is_plain = [](const Value& value) { return value.kind == Kind::text || value.kind == Kind::word; };
    const bool is_equality = sign == "==" || sign == "is";
    if (!is_plain(left) || !is_plain(right) || (!is_equality && sign != "!=" && sign != "is not")) return {};
    return Value::of((left.kind == right.kind && left.text == right.text) == is_equality);
}

// Its unknown parts stand for the script's folder.
Value joined_path(const std::vector<Value>& parts) {
    if (parts.empty() || parts.back().kind != Kind::text) return Value::made_from(parts);
    const auto known = filtered(parts, [](const Value& part) { return part.kind == Kind::text; });
    return {.kind = Kind::text, .text = join(mapped(known, &Value::text), "/"), .line = parts.back().line};
}

std::vector<Value> items_or_itself(Value value) {
    return value.is_collection() ? std::move(value.items) : std::vector{Value::made_from({value})};
}

void add_conditional(std::vector<Value>& items, Value item, const Value& condition, bool holds) {
    item.doubtful |= condition.kind != Kind::marker;
    if (condition.kind == Kind::marker)
        item.only_where = both_markers(item.only_where, holds ? condition.text : condition.opposite);
    items.push_back(std::move(item));
}

Value text_method(const Value& owner, const std::string& name, const std::vector<Value>& arguments) {
    const auto with_text = [&](std::string_view text) {
        return Value{.kind = Kind::text, .text = std::string(text), .line = owner.line};
    };
    if (name == "lower" || name == "upper") return with_text(name == "lower" ? lower(owner.text) : upper(owner.text));
    if (name == "strip" && arguments.empty()) return with_text(trim(owner.text));
    if (name == "splitlines" || (name == "split" && !arguments.empty() && arguments[0].text == "\n"))
        return {.kind = Kind::list, .items = mapped(split_lines(owner.text), with_text)};
    if (name == "split" && arguments.empty())
        return {.kind = Kind::list, .items = mapped(split_words(owner.text), with_text)};
    return Value::made_from({owner, Value::made_from(arguments)});
}

// By one of Python's own types.
std::optional<Value> converted(const std::string& whole, const std::vector<Value>& arguments) {
    const Value first = arguments.empty() ? Value{} : arguments.front();
    if (whole == "dict" && std::ranges::none_of(arguments, &std::string::empty, &Value::key))
        return Value{.kind = Kind::dict, .items = arguments};
    const bool keeps_items = whole == "list" || whole == "tuple" || whole == "sorted" || whole == "set";
    if (keeps_items && (first.kind == Kind::list || arguments.empty()))
        return Value{.kind = Kind::list, .items = first.items};
    if (whole == "bool" && first.truth()) return Value::of(*first.truth());
    if (whole == "int" && parse_integer(first.text)) return Value{Kind::word, first.text};
    return std::nullopt;
}

}  // namespace

Value Value::made_from(const std::vector<Value>& parts) {
    Value made;
    for (const Value& part : parts) {
        made.files.insert(part.files.begin(), part.files.end());
        Value inner = made_from(part.items);
        made.files.merge(inner.files);
        made.listed.insert(part.listed.begin(), part.listed.end());
        made.listed.merge(inner.listed);
        for (const Value& item : part.items) {
            if (part.kind == Kind::list && item.kind == Kind::text) made.listed.insert(item.text);
        }
        if (part.kind == Kind::text && (part.text.ends_with(".txt") || part.text.ends_with(".in")))
            made.files.insert(part.text);
    }
    return made;
}

const Value* Value::find(const std::string& name) const {
    return name.empty() ? nullptr : find_by(items, &Value::key, name);
}

void Value::set(const std::string& name, Value item) {
    std::erase_if(items, [&](const Value& old) { return !name.empty() && old.key == name; });
    item.key = name;
    items.push_back(std::move(item));
}

std::optional<bool> Value::truth() const {
    if (kind == Kind::word) return text != "None" && text != "False" && text != "0";
    if (kind == Kind::text) return !text.empty();
    if (is_collection() && items.empty()) return false;
    const auto is_sure = [](const Value& item) {
        return item.kind != Kind::unknown && !item.doubtful && item.only_where.empty();
    };
    return std::ranges::any_of(items, is_sure) ? std::optional(true) : std::nullopt;
}

std::size_t Value::weight() const {
    std::size_t sum =
        1 + files.size() + listed.size() + (text.size() + opposite.size() + only_where.size() + key.size()) / 128;
    for (const Value& item : items) sum += item.weight();
    return sum;
}

Value negated(const Value& value) {
    if (const auto truth = value.truth()) return Value::of(!*truth);
    return value.kind == Kind::marker ? Value{Kind::marker, value.opposite, value.text} : Value{};
}

Value combined(Value left, const std::string& sign, Value right) {
    if (sign == "and" || sign == "or") return joined_conditions(left, sign == "and", right);
    if (sign == "in" || sign == "not in")
        return sign == "in" ? is_member(left, right) : negated(is_member(left, right));
    if (sign == "/") return joined_path({left, right});
    if (sign.starts_with("is") || sign.find_first_of("<>=") != std::string::npos) return compared(left, sign, right);
    if (sign == "+" && (left.kind == Kind::list || right.kind == Kind::list)) {
        Value list{.kind = Kind::list, .items = items_or_itself(std::move(left))};
        append(list.items, items_or_itself(std::move(right)));
        return list;
    }
    if (sign != "+" || left.kind != Kind::text || right.kind != Kind::text) return Value::made_from({left, right});
    left.text += right.text;
    return left;
}

Value merged(const Value& condition, Value if_true, Value if_false) {
    if (const auto truth = condition.truth()) return *truth ? if_true : if_false;
    if (if_true == if_false) return if_true;
    if (!if_true.is_collection() && !if_false.is_collection()) return Value::made_from({if_true, if_false});
    Value both{.kind = (if_true.is_collection() ? if_true : if_false).kind};
    const auto side = [](Value value) {
        return value.kind == Kind::word ? std::vector<Value>{} : items_or_itself(std::move(value));
    };
    std::vector<Value> others = side(std::move(if_false));
    for (Value& item : side(std::move(if_true))) {
        const auto same = std::ranges::find_if(others, [&](const Value& other) {
            return other.key == item.key &&
                   (!item.key.empty() ||
                    (other.text == item.text && other.files == item.files && other.only_where == item.only_where));
        });
        if (same == others.end()) {
            add_conditional(both.items, std::move(item), condition, true);
            continue;
        }
        both.items.push_back(item.key.empty() ? item : merged(condition, item, *same));
        both.items.back().key = item.key;
        others.erase(same);
    }
    for (Value& item : others) add_conditional(both.items, std::move(item), condition, false);
    return both;
}

Value called(const Value& owner, const std::string& name, const std::vector<Value>& arguments) {
    const std::string whole = owner.kind == Kind::symbol ? owner.text + "." + name : name;
    const Value first = arguments.empty() ? Value{} : arguments.front();
    if (whole == "os.getenv" || whole == "getenv" || whole.ends_with("environ.get") || whole.ends_with("environ.pop"))
        return arguments.size() > 1 ? arguments[1] : Value::none();
    if (whole == "platform.system" || whole == "platform.machine") return {Kind::symbol, whole};
    if (whole == "sys.platform.startswith" && first.kind == Kind::text)
        return marker_of("sys_platform", "==", first.text == "win" ? "win32" : first.text);
    if (whole.ends_with("path.join") || whole == "join" || name == "joinpath" || name == "Path") {
        if (owner.kind != Kind::text || name == "joinpath") return joined_path(arguments);
    }
    if (owner.kind == Kind::text) return text_method(owner, name, arguments);
    if (name == "copy" && owner.is_collection()) return owner;
    if (auto value = converted(name == "cythonize" ? "list" : whole, arguments)) return *value;
    return Value::made_from({owner, Value::made_from(arguments)});
}

}  // namespace cudafit::projects
