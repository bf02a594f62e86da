#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/model/finding.hpp"
#include "core/model/snapshot.hpp"

namespace cudafit::report {

struct Value;
struct Field;
using List = std::vector<Value>;
using Record = std::vector<Field>;

// The lines of some fixes' actions, as one list of strings.
struct ActionLines {
    enum class Which { all, commands, sentences };
    std::vector<Fix> fixes;
    Which which = Which::all;
};

// A fact for a program to read. As in Text, messages have no language yet, and actions no shell.
struct Value {
    using Content = std::variant<bool, std::int64_t, double, std::string, Message, List, Record, Fix, ActionLines,
                                 std::shared_ptr<const Snapshot>>;

    Value() = default;  // null
    Value(bool truth);
    Value(std::int64_t number);
    Value(double number);
    Value(std::string text);
    Value(const char* text);
    Value(Message sentence);
    Value(List items);
    Value(Record fields);
    Value(Fix fix);
    Value(ActionLines lines);
    Value(Snapshot snapshot);
    template <std::integral Number>
    Value(Number number) : Value(static_cast<std::int64_t>(number)) {}
    // A version, a capability or a target.
    template <class Named, class = decltype(std::declval<Named>().text())>
    Value(const Named& named) : Value(named.text()) {}
    template <class Item>
    Value(const std::optional<Item>& item) : Value(item ? Value(*item) : Value()) {}
    template <class Item>
    Value(const std::vector<Item>& items) : Value(List(items.begin(), items.end())) {}

    std::shared_ptr<const Content> content;
    bool left_out = false;
};

struct Field {
    std::string key;
    Value value;
};

// Null in the place of an empty string, sentence, list or record.
Value null_if_empty(Value value);
// The same, but its field is left out.
Value if_any(Value value);

template <class Map>
Record record_of(const Map& map) {
    Record record;
    for (const auto& [key, value] : map) record.push_back({key, value});
    return record;
}

}  // namespace cudafit::report
