#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <stdexcept>

#include "core/model/capability.hpp"

// For source files only: nlohmann/json.hpp is slow to compile.
namespace cudafit {

using Json = nlohmann::ordered_json;

void to_json(Json& json, const Version& version);
void from_json(const Json& json, Version& version);
void to_json(Json& json, const Capability& capability);
void from_json(const Json& json, Capability& capability);
void to_json(Json& json, const Target& target);
void from_json(const Json& json, Target& target);

template <class Value>
Json or_null(const std::optional<Value>& value) {
    return value ? Json(*value) : Json(nullptr);
}

// Sets json[key], unless the value is unknown or empty.
template <class Value>
void write_field(Json& json, const char* key, const Value& value) {
    Json written = value;
    const bool blank = written.is_string() ? written.template get_ref<const std::string&>().empty() : written.empty();
    if (!blank) json[key] = std::move(written);
}

template <class Value>
void write_field(Json& json, const char* key, const std::optional<Value>& value) {
    if (value) json[key] = *value;
}

// Leaves `value` alone if the key is absent or null. Throws if it holds something else than a Value.
template <class Value>
void read_field(const Json& json, const char* key, Value& value) {
    if (const auto found = json.find(key); found != json.end() && !found->is_null()) found->get_to(value);
}

template <class Value>
void read_field(const Json& json, const char* key, std::optional<Value>& value) {
    if (const auto found = json.find(key); found != json.end() && !found->is_null()) found->get_to(value.emplace());
}

void expect_object(const Json& json);

}  // namespace cudafit

#define CUDAFIT_WRITE_FIELD(field) write_field(json, #field, record.field);
#define CUDAFIT_READ_FIELD(field) read_field(json, #field, record.field);

// Defines to_json and from_json for a record, with the fields' names as keys.
#define CUDAFIT_JSON_RECORD(Type, ...)                                                        \
    void to_json(Json& json, const Type& record) {                                            \
        json = Json::object();                                                                \
        NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(CUDAFIT_WRITE_FIELD, __VA_ARGS__))           \
    }                                                                                         \
    void from_json(const Json& json, Type& record) { /* NOLINT(bugprone-macro-parentheses) */ \
        expect_object(json);                                                                  \
        NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(CUDAFIT_READ_FIELD, __VA_ARGS__))            \
    }

// Defines them for an enum, given its enumerators' names in order. An unknown name reads as the first.
#define CUDAFIT_JSON_ENUM(Type, ...)                                                                       \
    void to_json(Json& json, Type value) {                                                                 \
        json = std::vector<const char*>{__VA_ARGS__}.at(static_cast<std::size_t>(value));                  \
    }                                                                                                      \
    void from_json(const Json& json, Type& value) { /* NOLINT(bugprone-macro-parentheses) */               \
        const std::vector<std::string> names{__VA_ARGS__};                                                 \
        const auto index = std::find(names.begin(), names.end(), json.get<std::string>()) - names.begin(); \
        value = static_cast<Type>(static_cast<std::size_t>(index) % names.size());                         \
    }
