#pragma once

#include "core/projects/project.hpp"

namespace cudafit::projects {

// The files of a folder that may list packages, by their names alone. Each kind has its best first.
struct ListFiles {
    std::vector<std::string> locks;
    std::vector<std::string> requirements;  // the main ones
    std::vector<std::string> conda;
    std::vector<std::string> package;
    std::vector<std::string> variants;  // "requirements-cuda.txt": for a folder that has nothing else
    std::vector<std::string> beside;    // read with whichever is chosen
    std::vector<std::string> all;       // with the developers' lists, and those of other tools
};

ListFiles list_files_in(const std::string& folder, const Disk& disk);

}  // namespace cudafit::projects
