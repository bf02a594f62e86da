#include "core/base/strings.hpp"
#include "system/win32.hpp"

namespace cudafit::win32 {
namespace {

// The standard system_category() words its errors in the ANSI code page.
class Errors : public std::error_category {
public:
    const char* name() const noexcept override { return "win32"; }

    std::string message(int code) const override {
        const std::string text = text_from([&](wchar_t* buffer, DWORD size) {
            return FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, nullptr,
                                  static_cast<DWORD>(code), 0, buffer, size / 2, nullptr);
        });
        return std::string(trim(text)) + " (WinError " + std::to_string(code) + ")";
    }

    std::error_condition default_error_condition(int code) const noexcept override {
        switch (code) {
            case ERROR_FILE_NOT_FOUND:
            case ERROR_PATH_NOT_FOUND: return std::errc::no_such_file_or_directory;
            case ERROR_DIRECTORY: return std::errc::not_a_directory;
            case ERROR_ACCESS_DENIED: return std::errc::permission_denied;
            case ERROR_CANT_RESOLVE_FILENAME: return std::errc::too_many_symbolic_link_levels;
            case ERROR_DISK_FULL:
            case ERROR_HANDLE_DISK_FULL: return std::errc::no_space_on_device;
            default: return {code, *this};
        }
    }
};

}  // namespace

std::wstring wide(std::string_view text, UINT code_page) {
    const auto convert = [&](wchar_t* buffer, std::size_t size) {
        return static_cast<std::size_t>(MultiByteToWideChar(code_page, 0, text.data(), static_cast<int>(text.size()),
                                                            buffer, static_cast<int>(size)));
    };
    std::wstring converted(convert(nullptr, 0), L'\0');
    convert(converted.data(), converted.size());
    return converted;
}

std::string narrow(std::wstring_view text, UINT code_page) {
    const auto convert = [&](char* buffer, std::size_t size) {
        return static_cast<std::size_t>(WideCharToMultiByte(code_page, 0, text.data(), static_cast<int>(text.size()),
                                                            buffer, static_cast<int>(size), nullptr, nullptr));
    };
    std::string converted(convert(nullptr, 0), '\0');
    convert(converted.data(), converted.size());
    return converted;
}

std::wstring long_path(const std::string& path) {
    constexpr std::size_t always_works = 240;
    if (path.size() < always_works || path.starts_with(R"(\\?\)")) return wide(path);
    const std::string full = text_from(
        [&](wchar_t* buffer, DWORD size) { return GetFullPathNameW(wide(path).c_str(), size, buffer, nullptr); });
    return wide(full.starts_with(R"(\\)") ? R"(\\?\UNC)" + full.substr(1) : R"(\\?\)" + full);
}

std::error_code last_error() {
    const auto code = static_cast<int>(GetLastError());
    static const Errors errors;
    return {code, errors};
}

}  // namespace cudafit::win32
