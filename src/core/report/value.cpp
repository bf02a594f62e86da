#include "core/report/value.hpp"

#include <algorithm>

namespace cudafit::report {

Value::Value(bool truth) : content(std::make_shared<Content>(truth)) {}
Value::Value(std::int64_t number) : content(std::make_shared<Content>(number)) {}
Value::Value(double number) : content(std::make_shared<Content>(number)) {}
Value::Value(std::string text) : content(std::make_shared<Content>(std::move(text))) {}
Value::Value(const char* text) : Value(std::string(text)) {}
Value::Value(Message sentence) : content(std::make_shared<Content>(std::move(sentence))) {}
Value::Value(List items) : content(std::make_shared<Content>(std::move(items))) {}
Value::Value(Record fields) : content(std::make_shared<Content>(std::move(fields))) {}
Value::Value(Fix fix) : content(std::make_shared<Content>(std::move(fix))) {}
Value::Value(ActionLines lines) : content(std::make_shared<Content>(std::move(lines))) {}
Value::Value(Snapshot snapshot)
    : content(std::make_shared<Content>(std::make_shared<const Snapshot>(std::move(snapshot)))) {}

Value null_if_empty(Value value) {
    const auto is_empty = []<class Held>(const Held& held) {
        if constexpr (std::is_same_v<Held, Record>) {
            return std::ranges::all_of(held, [](const Field& field) { return field.value.left_out; });
        } else if constexpr (requires { held.empty(); }) {
            return held.empty();
        }
        return false;
    };
    if (value.content && std::visit(is_empty, *value.content)) value.content.reset();
    return value;
}

Value if_any(Value value) {
    value = null_if_empty(std::move(value));
    value.left_out = !value.content;
    return value;
}

}  // namespace cudafit::report
