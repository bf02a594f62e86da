#include "core/base/paths.hpp"
#include "system/dynamic_library.hpp"
#include "system/win32.hpp"

namespace cudafit {

Result<DynamicLibrary> DynamicLibrary::load(const std::string& name) {
    // A damaged DLL would otherwise wait behind a dialog box.
    SetErrorMode(GetErrorMode() | SEM_FAILCRITICALERRORS | SEM_NOOPENFILEERRORBOX);
    const bool absolute = is_absolute_path(name);
    const std::wstring file = win32::wide(absolute ? normal_path(name) : name);
    if (HMODULE module = LoadLibraryExW(file.c_str(), nullptr, absolute ? LOAD_WITH_ALTERED_SEARCH_PATH : 0)) {
        return DynamicLibrary(module);
    }
    const std::error_code error = win32::last_error();
    return fail(Message::verbatim(name + ": " + error.message()));
}

void* DynamicLibrary::symbol(const char* name) const {
    return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), name));
}

std::string DynamicLibrary::path() const {
    return win32::text_from(
        [&](wchar_t* buffer, DWORD size) { return GetModuleFileNameW(static_cast<HMODULE>(handle_), buffer, size); });
}

}  // namespace cudafit
