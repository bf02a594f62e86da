#pragma once

#include "core/model/finding.hpp"
#include "core/model/snapshot.hpp"

// What is wrong with one file or with a library that it loads, and the direct fix.
namespace cudafit::check {

// Whose files these are. `environment` is null for files that were named on the command line.
struct LibraryUser {
    const Snapshot& snapshot;
    const PythonEnvironment* environment;
    const Package& package;
};

// The libraries share one finding, and must not be empty.
Finding missing_libraries(const LibraryUser& user, const Binary& binary, const std::vector<const Library*>& libraries);
Finding damaged_file(const LibraryUser& user, const std::string& path, const Damage& damage, const std::string& owner);
// It lacks symbols, or is damaged though a sound copy stands behind it.
Finding unfit_library(const LibraryUser& user, const Library& library);
// Nothing if this cuDNN will do.
std::optional<Finding> unfit_cudnn(const LibraryUser& user, const Library& library);
Finding glibc_too_old(const LibraryUser& user, const std::string& path, const Version& needed);
Finding built_for_another_torch(const LibraryUser& user, const Binary& binary);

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
