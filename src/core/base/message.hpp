#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/version.hpp"

namespace cudafit {

struct Argument;

// A sentence that has no language yet: "topic.name" is the table [name] of data/messages/topic.toml,
// whose {placeholders} the arguments fill.
struct Message {
    Message();
    explicit Message(std::string message_key);
    Message(std::string message_key, std::vector<Argument> message_arguments);

    // Text that is the same in every language: a path, a version, a line of a log.
    static Message verbatim(std::string text);

    bool empty() const { return key.empty() && literal.empty(); }
    // The verbatim value given for a placeholder; empty if there is none.
    std::string argument(std::string_view name) const;
    bool operator==(const Message& other) const;

    std::string key;
    std::string literal;
    std::vector<Argument> arguments;
};

// The value of one placeholder. Several values are joined as the language joins a list.
struct Argument {
    Argument(std::string placeholder, std::string_view text);
    Argument(std::string placeholder, const Version& version);
    Argument(std::string placeholder, Message message);
    Argument(std::string placeholder, std::vector<Message> messages);
    Argument(std::string placeholder, const std::vector<std::string>& texts);
    template <std::integral Number>
    Argument(std::string placeholder, Number number) : Argument(std::move(placeholder), std::to_string(number)) {}

    bool operator==(const Argument& other) const = default;

    std::string name;
    std::vector<Message> values;
};

}  // namespace cudafit
