#include <map>

#include "core/base/shell.hpp"
#include "system/win32.hpp"

// After windows.h, which it needs.
#include <tlhelp32.h>

namespace cudafit {

// The nearest ancestor that is a shell: launchers, such as Scoop's shims, stand in between.
Shell user_shell() {
    std::map<DWORD, PROCESSENTRY32W> processes;
    const win32::Handle list(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0));
    PROCESSENTRY32W entry{.dwSize = sizeof entry};
    for (BOOL more = Process32FirstW(list.get(), &entry); more; more = Process32NextW(list.get(), &entry)) {
        processes[entry.th32ProcessID] = entry;
    }
    // Taking each out ends the loops that reused process numbers can make.
    for (auto process = processes.extract(GetCurrentProcessId()); process;
         process = processes.extract(process.mapped().th32ParentProcessID)) {
        if (const auto shell = parse_shell(win32::narrow(process.mapped().szExeFile))) return *shell;
    }
    return Shell::cmd;
}

}  // namespace cudafit
