#pragma once

#include <windows.h>

#include <string>
#include <string_view>
#include <system_error>
#include <utility>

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

// A function that Windows 7 lacks, or that MinGW does not declare. Null if this system lacks it.
template <class Function>
Function* optional_function(const wchar_t* module, const char* name) {
    return reinterpret_cast<Function*>(reinterpret_cast<void*>(GetProcAddress(GetModuleHandleW(module), name)));
}

class Handle {
public:
    explicit Handle(HANDLE handle = nullptr) : handle_(handle == INVALID_HANDLE_VALUE ? nullptr : handle) {}
    Handle(Handle&& other) noexcept : handle_(other.release()) {}
    Handle& operator=(Handle&& other) noexcept {
        std::swap(handle_, other.handle_);
        return *this;
    }
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;
    ~Handle() {
        if (handle_ != nullptr) CloseHandle(handle_);
    }

    explicit operator bool() const { return handle_ != nullptr; }
    HANDLE get() const { return handle_; }
    HANDLE release() { return std::exchange(handle_, nullptr); }

private:
    HANDLE handle_;
};

}  // namespace cudafit::win32
