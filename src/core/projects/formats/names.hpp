#pragma once

#include <string_view>

// What the name of a file, folder or list tells of it.
namespace cudafit::projects {

// "dev", "requirements-test.txt", "docs": for those who work on the project.
bool is_for_developers(std::string_view name);
// For them, for other hardware, or optional.
bool is_side_list(std::string_view name);

}  // namespace cudafit::projects
