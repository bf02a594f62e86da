#pragma once

#include <string>
#include <vector>

#include "core/base/result.hpp"

// What lets a change to some folders be taken back, whichever program made it. Every file gets a second name before
// the change, which costs no space; afterwards only those of the files that were replaced or removed are kept.
// It relies on installers replacing files rather than writing into them.
namespace cudafit::apply {

struct KeptEntry {
    std::string path;
    std::string stamp;  // tells this file or link from another at the same path; empty for a folder
    std::string copy;   // its name in the backup's folder
};

struct TreeBackup {
    // A root need not exist. Files that packages below one record outside it, such as scripts, are covered too.
    std::vector<std::string> roots;
    std::string folder;       // best on the roots' file system
    std::string environment;  // the prefix of the Python environment concerned, if any

    bool sealed = false;  // the change has ended, and the two lists describe it
    std::vector<KeptEntry> kept;
    std::vector<std::string> added;  // a folder precedes its content
    std::string outcome;             // for a folder of the store, the SHA-256 of its record after the change
};

// Fills `kept` and the folder.
Result<> take_backup(TreeBackup& backup);
// Compares the roots with `kept`. Follow it with `trim_backup` once the result is on record.
void seal_backup(TreeBackup& backup);
void trim_backup(const TreeBackup& backup);

// The two halves of taking a sealed change back. Each may be repeated after an interruption.
Result<> remove_added(const TreeBackup& backup);
Result<> put_back_kept(const TreeBackup& backup);

// The normalised names of the packages that a sealed change added, replaced or removed.
std::vector<std::string> changed_packages(const TreeBackup& backup);
// Those among them that someone has changed again since.
std::vector<std::string> packages_changed_since(const TreeBackup& backup);

}  // namespace cudafit::apply
