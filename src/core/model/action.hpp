#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/base/message.hpp"

namespace cudafit {

// What only a person can do: a sentence, or a command that stays a list of arguments until it is shown.
struct Manual {
    Message text;
    std::vector<std::string> command;

    static Manual say(Message instruction) { return {.text = std::move(instruction)}; }
    static Manual run(std::vector<std::string> arguments) { return {.command = std::move(arguments)}; }
    bool operator==(const Manual&) const = default;
};

struct ChangeVariable {
    std::string name;
    std::optional<std::string> value;  // none: it is unset

    static ChangeVariable set(std::string variable, std::string text) { return {std::move(variable), std::move(text)}; }
    static ChangeVariable unset(std::string variable) { return {std::move(variable)}; }
    bool operator==(const ChangeVariable&) const = default;
};

using Action = std::variant<Manual, ChangeVariable>;

}  // namespace cudafit
