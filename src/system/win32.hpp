#pragma once

#include <windows.h>

#include <memory>
#include <string>
#include <string_view>
#include <system_error>

// What every *_windows.cpp file needs to call the system.
namespace cudafit::win32 {

// Between UTF-8, or another code page, and UTF-16. What cannot be converted becomes U+FFFD.
std::wstring wide(std::string_view text, UINT code_page = CP_UTF8);
std::string narrow(std::wstring_view text, UINT code_page = CP_UTF8);

// In the form that also works beyond 260 characters.
std::wstring long_path(const std::string& path);

// GetLastError(), comparable with std::errc, and worded in UTF-8 in the system's language.
std::error_code last_error();

// For the calls that fill a buffer and return its length, or the length needed if it is too small.
template <class Fill>
std::string text_from(Fill fill) {
    constexpr DWORD longest = 32768;
    std::wstring buffer(longest, L'\0');
    const DWORD length = fill(buffer.data(), longest);
    return length < longest ? narrow({buffer.data(), length}) : "";
}

// Empty after either of the values by which calls report failure.
class Handle : public std::unique_ptr<void, decltype(&CloseHandle)> {
public:
    explicit Handle(HANDLE handle = nullptr)
        : unique_ptr(handle == INVALID_HANDLE_VALUE ? nullptr : handle, CloseHandle) {}
};

}  // namespace cudafit::win32
