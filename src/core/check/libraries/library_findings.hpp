#pragma once

#include "core/base/paths.hpp"
#include "core/check/checks.hpp"

// What is wrong with one file or with a library that it loads, and the direct fix.
namespace cudafit::check {

// Whose files these are. `environment` is null for files that were named on the command line.
struct LibraryUser {
    const Snapshot& snapshot;
    const PythonEnvironment* environment;
    const Package& package;

    Topic about() const {
        return {Layer::python, package.name, environment != nullptr ? environment->prefix : std::string_view()};
    }
    // Null if the environment lacks it.
    const Package* find(const std::string& name) const {
        return environment != nullptr ? environment->find(name) : nullptr;
    }
    bool holds(const std::string& path) const { return environment != nullptr && is_inside(path, environment->prefix); }
};

// Why one file would not load, at full severity. With `cuda_only`, a missing library counts only if it belongs to
// NVIDIA or torch, or is otherwise known: the rest are taken for optional features.
Findings loading_faults(const LibraryUser& user, const Binary& binary, bool cuda_only);

// Whether it is a fault that this library is not found.
bool counts_when_missing(const Library& library, bool cuda_only);
Finding damaged_file(const LibraryUser& user, const std::string& path, const Damage& damage, const std::string& owner);
Finding glibc_too_old(const LibraryUser& user, const std::string& path, const Version& needed);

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
