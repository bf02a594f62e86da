#pragma once

#include "core/projects/project.hpp"

// Python projects on this machine's disk. Nothing of theirs is run.
namespace cudafit::sources {

// A folder or a file; "-" is a requirements file on standard input.
Result<projects::Project> read_project(const std::string& path, const projects::Choices& choices = {});
bool is_project_folder(const std::string& folder);

// An unpacked source distribution or a checkout.
Result<SourcePackage> read_source_package(const std::string& folder);

// "2023-12-01": the day of the last commit to its Python code or to one of `files`. Empty unless the folder is itself a
// git checkout and git is installed. It takes a process, so ask only where the date is needed.
std::string project_date(const std::string& folder, const std::vector<std::string>& files);

}  // namespace cudafit::sources
