#include <cstring>

#include "core/base/lists.hpp"
#include "core/base/strings.hpp"
#include "system/files.hpp"
#include "system/registry.hpp"
#include "system/win32.hpp"

namespace cudafit::registry {
namespace {

using OpenKey = std::unique_ptr<std::remove_pointer_t<HKEY>, decltype(&RegCloseKey)>;

HKEY hive_of(const std::string& key) { return key.starts_with("HKCU") ? HKEY_CURRENT_USER : HKEY_LOCAL_MACHINE; }
std::wstring path_in_hive(const std::string& key) { return win32::wide(after(key, "\\")); }

OpenKey open_key(const std::string& key) {
    HKEY opened = nullptr;
    RegOpenKeyExW(hive_of(key), path_in_hive(key).c_str(), 0, KEY_READ, &opened);
    return {opened, RegCloseKey};
}

// The names that `next` gives for 0, 1, 2 and so on.
template <class Next>
std::vector<std::string> names_under(const std::string& key, Next next) {
    constexpr DWORD longest_name = 16384;
    std::vector<std::string> names;
    const OpenKey opened = open_key(key);
    std::wstring name(longest_name, L'\0');
    for (DWORD index = 0; opened; ++index) {
        DWORD length = longest_name;
        if (next(opened.get(), index, name.data(), &length, nullptr, nullptr, nullptr, nullptr) != ERROR_SUCCESS) break;
        names.push_back(win32::narrow({name.data(), length}));
    }
    return names;
}

Value value_from(DWORD type, const std::wstring& data, DWORD bytes) {
    if (type == REG_DWORD || type == REG_QWORD) {
        Value value{.kind = Value::Kind::number};
        std::memcpy(&value.number, data.data(), std::min<std::size_t>(bytes, sizeof value.number));
        return value;
    }
    const std::string text = win32::narrow(data);
    if (type == REG_MULTI_SZ) {
        auto items = split(text, '\0');
        std::erase(items, "");
        return {Value::Kind::list, join(items, "\n")};
    }
    if (type != REG_SZ && type != REG_EXPAND_SZ) return {.kind = Value::Kind::other};
    return {type == REG_SZ ? Value::Kind::text : Value::Kind::expandable, text.substr(0, text.find('\0'))};
}

Result<> outcome_of(LSTATUS status, const std::string& key) {
    if (status == ERROR_SUCCESS) return {};
    SetLastError(static_cast<DWORD>(status));
    return fail(file_error(key, win32::last_error()));
}

}  // namespace

std::optional<Value> read(const std::string& key, const std::string& name) {
    const OpenKey opened = open_key(key);
    if (!opened) return std::nullopt;
    DWORD type = 0;
    DWORD bytes = 0;
    std::wstring data;
    LSTATUS status = ERROR_MORE_DATA;
    while (status == ERROR_MORE_DATA) {
        data.assign(bytes / sizeof(wchar_t) + 64, L'\0');
        bytes = static_cast<DWORD>(data.size() * sizeof(wchar_t));
        status = RegQueryValueExW(opened.get(), win32::wide(name).c_str(), nullptr, &type,
                                  reinterpret_cast<BYTE*>(data.data()), &bytes);
    }
    if (status != ERROR_SUCCESS) return std::nullopt;
    return value_from(type, data, bytes);
}

std::string read_text(const std::string& key, const std::string& name) {
    return read(key, name).value_or(Value{}).text;
}

std::map<std::string, Value> values(const std::string& key) {
    std::map<std::string, Value> all;
    for (const auto& name : names_under(key, RegEnumValueW)) {
        if (auto value = read(key, name)) all.emplace(name, std::move(*value));
    }
    return all;
}

std::vector<std::string> subkeys(const std::string& key) {
    return mapped(names_under(key, RegEnumKeyExW), [&](const std::string& name) { return join({key, name}, "\\"); });
}

Result<> write(const std::string& key, const std::string& name, const Value& value) {
    const std::wstring text = win32::wide(value.text);
    const DWORD type = value.kind == Value::Kind::expandable ? REG_EXPAND_SZ : REG_SZ;
    return outcome_of(RegSetKeyValueW(hive_of(key), path_in_hive(key).c_str(), win32::wide(name).c_str(), type,
                                      text.c_str(), static_cast<DWORD>((text.size() + 1) * sizeof(wchar_t))),
                      key);
}

Result<> remove(const std::string& key, const std::string& name) {
    const LSTATUS status = RegDeleteKeyValueW(hive_of(key), path_in_hive(key).c_str(), win32::wide(name).c_str());
    return outcome_of(status == ERROR_FILE_NOT_FOUND ? ERROR_SUCCESS : status, key);
}

void announce_environment_change() {
    constexpr UINT milliseconds_a_window = 2000;
    SendMessageTimeoutW(HWND_BROADCAST, WM_SETTINGCHANGE, 0, reinterpret_cast<LPARAM>(L"Environment"), SMTO_ABORTIFHUNG,
                        milliseconds_a_window, nullptr);
}

std::string expand(std::string_view text, const Variables& variables) {
    std::string expanded;
    for (auto start = text.find('%'); start != std::string_view::npos; start = text.find('%')) {
        const auto end = text.find('%', start + 1);
        if (end == std::string_view::npos) break;
        const auto value = value_of(variables, upper(text.substr(start + 1, end - start - 1)));
        expanded.append(text.substr(0, value ? start : end)).append(value.value_or(""));
        text.remove_prefix(value ? end + 1 : end);
    }
    return expanded.append(text);
}

}  // namespace cudafit::registry
