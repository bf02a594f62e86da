#include "core/model/json/json.hpp"

namespace cudafit {
namespace {

[[noreturn]] void reject_json(const Json& json, const std::string& expected) {
    constexpr std::size_t longest_quote = 60;
    const std::string shown = json.is_structured() ? json.type_name() : json.dump().substr(0, longest_quote);
    throw std::invalid_argument("expected " + expected + ", found " + shown);
}

template <class Value>
Value parsed_json(const Json& json, const std::string& expected) {
    auto value = Value::parse(json.get<std::string>());
    if (!value) reject_json(json, expected);
    return *value;
}

}  // namespace

void to_json(Json& json, const Version& version) { json = version.text(); }
void from_json(const Json& json, Version& version) { version = parsed_json<Version>(json, "a version"); }

void to_json(Json& json, const Capability& capability) { json = capability.text(); }
void from_json(const Json& json, Capability& capability) {
    capability = parsed_json<Capability>(json, "a compute capability");
}

void to_json(Json& json, const Target& target) { json = target.text(); }
void from_json(const Json& json, Target& target) {
    const auto targets = parse_targets(json.get<std::string>());
    if (targets.size() != 1) reject_json(json, "a target");
    target = targets.front();
}

void expect_object(const Json& json) {
    if (!json.is_object()) reject_json(json, "an object");
}

}  // namespace cudafit
