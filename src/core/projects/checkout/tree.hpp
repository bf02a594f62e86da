#pragma once

#include "core/projects/project.hpp"

namespace cudafit::projects {

// The source files under a folder, nearest first, by their paths from it. Environments, build output, hidden folders
// and links to folders are left out, and so is what lies beyond 10 levels, 1,500 folders or 20,000 entries.
struct Tree {
    std::string folder;
    std::vector<std::string> python;
    std::vector<std::string> native;  // C, C++, Cython, Fortran, Rust and CUDA
    std::vector<std::string> cuda;
};

Tree read_tree(const std::string& folder, const Disk& disk);

// The families of the frameworks that most of its code imports, by the starts of up to 300 files.
// None that fewer than `least_percent` of those import.
std::vector<std::string> frameworks_imported(const Tree& tree, std::size_t least_percent, const Disk& disk);
// Whether the distribution is a framework, in any of its builds.
bool is_framework(const std::string& name);

// Those of .gitmodules that have not been fetched, by their paths from the folder.
std::vector<std::string> empty_submodules(const std::string& folder, const Disk& disk);

}  // namespace cudafit::projects
