#pragma once

#include "core/check/libraries/library_findings.hpp"

namespace cudafit::check {

// Fetches a package's files again. Nothing if `owner` is no package of the user's environment.
std::optional<Fix> reinstall_fix(const LibraryUser& user, const std::string& owner);
// Takes the entry that led to this library off its variable.
std::optional<Fix> unshadow_fix(const LibraryUser& user, const Library& library);
// Makes the loader see the libraries' `other_copy`.
std::vector<Fix> reach_fixes(const LibraryUser& user, const Binary& binary,
                             const std::vector<const Library*>& libraries);
// Installs what supplies the libraries.
std::vector<Fix> supply_fixes(const LibraryUser& user, const std::vector<const Library*>& libraries,
                              InstallPackages::Mode mode = InstallPackages::Mode::missing);

}  // namespace cudafit::check
