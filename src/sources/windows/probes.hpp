#pragma once

#include "core/model/snapshot.hpp"
#include "sources/machine/machine.hpp"

// The parts of sources/machine/platform.hpp on Windows. Only *_windows.cpp files can call these.
namespace cudafit::sources {

// Visual Studio and Build Tools 2015 and later, newest first.
std::vector<VisualStudio> find_visual_studios(const Machine& machine);

// GPUs and driver as the device registry has them, for what the driver itself did not tell.
void add_display_devices(Host& host, const Machine& machine);
void add_toolkit_folders(Snapshot& snapshot);
void add_cudnn_dlls(Snapshot& snapshot, const Machine& machine);
void add_package_demands(Snapshot& snapshot, const Machine& machine);
std::string find_store_alias(const Machine& machine);

// What a new terminal would get: the machine's variables, then the user's, with both Paths joined.
Variables registry_variables(const Machine& machine);

inline std::string system_folder(const Machine& machine) { return machine.variable("SYSTEMROOT") + "\\System32"; }

}  // namespace cudafit::sources
