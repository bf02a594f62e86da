#pragma once

#include <optional>
#include <string>

#include "core/base/version.hpp"
#include "core/model/runtime.hpp"

namespace cudafit {

enum class Os { unknown, linux, wsl2, windows };

struct System {
    Os os = Os::unknown;
    std::string name;                // "Ubuntu 24.04.1 LTS", "Windows 11 Pro"
    std::string distribution;        // os-release's ID and ID_LIKE: "ubuntu debian"
    std::optional<Version> version;  // the distribution's, or 7, 8.1, 10 or 11 on Windows
    std::string architecture;        // "x86_64", "aarch64"
    std::string kernel;
    std::optional<Version> glibc;
    std::optional<bool> container;
    std::optional<bool> secure_boot;
    ProcessLimits limits;
    std::string host;
    std::string user;
    std::string home;

    bool is_windows() const { return os == Os::windows; }
    // WSL2 runs on the Windows driver, so Windows' version numbers apply to it.
    bool has_windows_driver() const { return os == Os::windows || os == Os::wsl2; }
};

}  // namespace cudafit
