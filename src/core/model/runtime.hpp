#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace cudafit {

// What the system lets a process have.
struct ProcessLimits {
    std::optional<std::uint64_t> address_space_bytes;  // `ulimit -v`; absent without a limit
    std::optional<bool> address_space_liftable;        // only the soft limit is set
    std::optional<std::uint64_t> shared_memory_bytes;  // the size of /dev/shm
    std::optional<std::uint64_t> memory_bytes;         // the machine's, or its container's share
    std::optional<int> cores;
};

// A command that was looked for as a shell would.
struct ProgramSearch {
    std::string name;  // "gcc", or what CC holds
    std::string path;  // empty if there is none
};

// A part of a variable's value that a package's own files show it not to know.
struct UnknownSetting {
    std::string package;
    std::string version;
    std::string variable;
    std::string item;  // "--xla_gpu_enable_async_collectives=true"
};

// What the programs of a Python environment find while they run.
struct RuntimeTools {
    std::optional<bool> python_header;
    std::string header_folder;  // where Python.h is, or belongs
    std::vector<ProgramSearch> programs;
    std::vector<UnknownSetting> unknown_settings;
};

}  // namespace cudafit
