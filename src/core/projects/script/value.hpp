#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

namespace cudafit::projects {

// As much as can be known of a Python value without running anything.
struct Value {
    // `symbol`: a dotted name from outside, such as sys.platform. `marker`: a condition on the system or on Python.
    // `word`: None, True, False or a number.
    enum class Kind { unknown, symbol, marker, word, text, list, dict };
    Kind kind = Kind::unknown;
    std::string text;
    std::string opposite;  // of a marker
    std::vector<Value> items;
    std::set<std::string> files;   // the lists of requirements that an unknown value was made from
    std::set<std::string> listed;  // the texts in the lists that it was made from
    int line = 0;

    // As an item of another:
    std::string key;
    std::string only_where;  // a marker
    bool doubtful = false;   // it is there under a condition that is not understood

    static Value of(bool truth) { return {Kind::word, truth ? "True" : "False"}; }
    static Value none() { return {Kind::word, "None"}; }
    // Unknown, but with the files of all these.
    static Value made_from(const std::vector<Value>& parts);

    bool is_collection() const { return kind == Kind::list || kind == Kind::dict; }
    // Null if it has no such item.
    const Value* find(const std::string& name) const;
    void set(const std::string& name, Value item);
    std::optional<bool> truth() const;
    // How much a copy of it costs.
    std::size_t weight() const;
    bool operator==(const Value&) const = default;
};

Value negated(const Value& value);
// `sign` is a comparison, "in", "not in", "is", "is not", "and", "or" or an arithmetic one.
Value combined(Value left, const std::string& sign, Value right);
// What a name holds after `if condition`, given what it holds at the end of each branch.
Value merged(const Value& condition, Value if_true, Value if_false);
// A call of a function or method that the script does not define. The environment is empty.
Value called(const Value& owner, const std::string& name, const std::vector<Value>& arguments);

}  // namespace cudafit::projects
