#include "core/base/message.hpp"

namespace cudafit {

Message::Message() = default;

Message::Message(std::string message_key) : key(std::move(message_key)) {}

Message::Message(std::string message_key, std::vector<Argument> message_arguments)
    : key(std::move(message_key)), arguments(std::move(message_arguments)) {}

Message Message::verbatim(std::string text) {
    Message message;
    message.literal = std::move(text);
    return message;
}

std::string Message::argument(std::string_view name) const {
    for (const auto& given : arguments) {
        if (given.name == name && !given.values.empty()) return given.values.front().literal;
    }
    return {};
}

bool Message::operator==(const Message& other) const {
    return key == other.key && literal == other.literal && arguments == other.arguments;
}

Argument::Argument(std::string placeholder, std::string_view text)
    : Argument(std::move(placeholder), Message::verbatim(std::string(text))) {}

Argument::Argument(std::string placeholder, const Version& version)
    : Argument(std::move(placeholder), version.text()) {}

Argument::Argument(std::string placeholder, Message message) : name(std::move(placeholder)) {
    values.push_back(std::move(message));
}

Argument::Argument(std::string placeholder, std::vector<Message> messages)
    : name(std::move(placeholder)), values(std::move(messages)) {}

Argument::Argument(std::string placeholder, const std::vector<std::string>& texts) : name(std::move(placeholder)) {
    for (const auto& text : texts) values.push_back(Message::verbatim(text));
}

}  // namespace cudafit
