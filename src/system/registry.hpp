#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/result.hpp"
#include "system/environment.hpp"

// The Windows registry; only *_windows.cpp files can call this. A key is written R"(HKLM\SOFTWARE\Python)" or
// R"(HKCU\Environment)". What cannot be read is absent.
namespace cudafit::registry {

inline constexpr const char* user_environment = R"(HKCU\Environment)";
inline constexpr const char* machine_environment =
    R"(HKLM\SYSTEM\CurrentControlSet\Control\Session Manager\Environment)";

struct Value {
    enum class Kind { text, expandable, list, number, other };
    Kind kind = Kind::text;
    std::string text;  // %NAME% stays as written; a list has one item a line
    std::uint64_t number = 0;

    bool operator==(const Value&) const = default;
};

// The name "" is the key's default value.
std::optional<Value> read(const std::string& key, const std::string& name);
// Empty if absent.
std::string read_text(const std::string& key, const std::string& name);
// By name as it is spelled there.
std::map<std::string, Value> values(const std::string& key);
// The full names of the keys directly under `key`.
std::vector<std::string> subkeys(const std::string& key);

// Text and expandable values only. Makes the key if need be.
Result<> write(const std::string& key, const std::string& name, const Value& value);
// Succeeds if it was not there.
Result<> remove(const std::string& key, const std::string& name);
// Tells Explorer, so that terminals opened from now on get the changed variables.
void announce_environment_change();

// Replaces each %NAME% that `variables` has.
std::string expand(std::string_view text, const Variables& variables);

}  // namespace cudafit::registry
