#pragma once

#include <functional>

#include "core/base/variables.hpp"
#include "core/model/python.hpp"
#include "core/model/system.hpp"

// Packages that are downloaded and not yet installed, for this system or another.
namespace cudafit::sources {

// The wheels in a folder, or the packages unpacked into it, with what their versions tell.
// A packed one has its wheel's path as its `folder`. Of several wheels of one package none is listed.
std::vector<Package> list_incoming(const std::string& folder);

// Fills in `binaries` with the files that hold GPU code or use torch, and with the symbols that those lack.
// `staying` are the installed packages that will be beside them. NVIDIA's libraries are never opened, and a
// framework's main ones only if `wants_code` holds for it.
void read_incoming(std::vector<Package>& incoming, const std::vector<Package>& staying, const System& system,
                   const Variables& variables, const std::function<bool(const Package&)>& wants_code);

}  // namespace cudafit::sources
