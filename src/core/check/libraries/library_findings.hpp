#pragma once

#include "core/base/paths.hpp"
#include "core/catalog/libraries.hpp"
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
    bool on_windows() const { return snapshot.host.system.is_windows(); }
    const catalog::Opening& opening() const {
        return catalog::opening_of(package.name, package.release(), on_windows());
    }
};

// Why one file would not load, at full severity. With `cuda_only`, a missing library counts only if it belongs to
// NVIDIA or torch, or is otherwise known: the rest are taken for optional features.
Findings loading_faults(const LibraryUser& user, const Binary& binary, bool cuda_only);

// Whether the compilers that the package opens serve the machine, and it takes the releases that it finds.
Findings opened_library_faults(const LibraryUser& user, const Binary& binary);
// A package that has no library for torch's CUDA, or for the one that a variable names.
std::optional<Finding> missing_variant(const LibraryUser& user);
// A package that is of no use without another.
std::optional<Finding> missing_part(const LibraryUser& user);

// Whether it is a fault that this library is not found.
bool counts_when_missing(const Library& library, bool cuda_only);
Finding damaged_file(const LibraryUser& user, const std::string& path, const Damage& damage, const std::string& owner);
Finding glibc_too_old(const LibraryUser& user, const std::string& path, const Version& needed);

// Names, each with what follows it in a requirement.
using Requirements = std::vector<std::pair<std::string, std::string>>;
Fix installation_fix(const PythonEnvironment& environment, const Requirements& requirements,
                     InstallPackages::Mode mode = InstallPackages::Mode::missing);
// Whether someone has put some of NVIDIA's wheels on the package's library path, and so counts on no preloading.
bool reaches_wheels_by_variable(const LibraryUser& user);
// Names and versions come from files, and must not turn into options.
bool is_plain_word(const std::string& word);
// Fetches a package's files again. Nothing if `owner` is no package of the user's environment.
std::optional<Fix> reinstall_fix(const LibraryUser& user, const std::string& owner);
// Takes the entry that led to this library off its variable.
std::optional<Fix> unshadow_fix(const LibraryUser& user, const Library& library);
// Makes the loader see the libraries' `other_copy`.
std::vector<Fix> reach_fixes(const LibraryUser& user, const Binary& binary,
                             const std::vector<const Library*>& libraries);
// Installs what supplies the libraries, in `least` or a later release. Where it takes a variable for the package to see
// that, the fix sets it, and so that it also sees the `other_copy` of those in `beside`.
struct Supply {
    InstallPackages::Mode mode = InstallPackages::Mode::missing;
    std::optional<Version> least;
    std::vector<const Library*> beside;
};
std::vector<Fix> supply_fixes(const LibraryUser& user, const std::vector<const Library*>& libraries,
                              const Supply& supply = {});

}  // namespace cudafit::check
